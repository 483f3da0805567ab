// Package simulation tests the agent's decisions on a simulated Argo CD, with scenarios and with seeded simulations. It needs no sandbox.
package simulation
