// Package modules tests modules/ and deploy/ as their users run them: with Terraform or OpenTofu, and with kubectl.
package modules
