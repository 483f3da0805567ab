// Package e2e tests the agent and the day-two commands as people use them: as processes, against a real Argo CD.
package e2e
