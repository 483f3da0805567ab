package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const (
	cliPath      = "bin/argosync"
	providerPath = "bin/terraform-provider-argosync"

	pollInterval = 200 * time.Millisecond
	patience     = 3 * time.Minute
)

var environments = []string{"dev", "staging", "prod"}

// demo plays the people in the story, and shows what Argo CD does.
type demo struct {
	*sandbox.Sandbox
	// set is the one that the story is about at present.
	set        string
	workspace  *sandbox.Workspace
	sceneBegan time.Time
	// shown has the last line printed for each environment.
	shown map[string]string
}

// state is what an environment runs, and what the agent says about it.
type state struct {
	chart, message string
	reason         status.Reason
}

func everywhere(s state) map[string]state {
	states := map[string]state{}
	for _, env := range environments {
		states[env] = s
	}
	return states
}

func (d *demo) terraform(ctx context.Context, subcommand string, args ...string) error {
	return show(d.workspace.Command(ctx, subcommand, args...), append([]string{subcommand}, args...))
}

func (d *demo) argosync(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, cliPath, args...)
	cmd.Env = d.Env()
	fmt.Println()
	return show(cmd, args)
}

func show(cmd *exec.Cmd, args []string) error {
	line := filepath.Base(cmd.Path) + " " + strings.Join(args, " ")
	fmt.Println("$ " + line)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", line, err)
	}
	fmt.Println()
	return nil
}

func (d *demo) commitMessage(ctx context.Context, message string) error {
	_, err := d.Commit(ctx, "values", map[string]string{"values.yaml": "message: " + message + "\n"})
	return err
}

// notify stands in for a webhook. A refresh that is already under way can swallow one request.
func (d *demo) notify(ctx context.Context, envs ...string) error {
	for _, env := range append(envs, envs...) {
		if err := d.API(ctx, http.MethodGet, "/api/v1/applications/"+d.set+"-"+env+"?refresh=normal", nil, nil); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) setMessage(ctx context.Context, env, message string) error {
	patch := fmt.Appendf(nil, `{"data":{"message":%q}}`, message)
	_, err := d.Kube().CoreV1().ConfigMaps("web-"+env).Patch(ctx, "web-"+env, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "kubectl-edit"})
	return err
}

func poll(ctx context.Context, try func(context.Context) error) error {
	var last error
	if err := wait.PollUntilContextTimeout(ctx, pollInterval, patience, true, func(ctx context.Context) (bool, error) {
		last = try(ctx)
		return last == nil, nil
	}); err != nil {
		return errors.Join(err, last)
	}
	return nil
}

// follow prints each environment as it changes, until all are Healthy and as wanted.
func (d *demo) follow(ctx context.Context, want map[string]state) error {
	return poll(ctx, func(ctx context.Context) error {
		var problems []error
		for _, env := range environments {
			got, health := d.look(ctx, env)
			line := fmt.Sprintf("%-8s %-12s %-17s", env, health, got.reason)
			if got.chart != "" {
				line += fmt.Sprintf(" runs chart %s, message %q", got.chart, got.message)
			}
			if line != d.shown[env] && got.reason != "" && got.reason != status.Refreshing {
				d.shown[env] = line
				fmt.Printf("%5.1fs  %s\n", time.Since(d.sceneBegan).Seconds(), strings.TrimSpace(line))
			}
			if got != want[env] || health != "Healthy" {
				problems = append(problems, fmt.Errorf("%s is %s with %v, and should be Healthy with %v", env, health, got, want[env]))
			}
		}
		return errors.Join(problems...)
	})
}

func (d *demo) application(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	return d.Dynamic().Resource(sandbox.Applications).Namespace(sandbox.Namespace).Get(ctx, name, metav1.GetOptions{})
}

// look leaves empty what does not exist yet.
func (d *demo) look(ctx context.Context, env string) (got state, health string) {
	name := d.set + "-" + env
	if live, err := d.Kube().CoreV1().ConfigMaps(name).Get(ctx, name, metav1.GetOptions{}); err == nil {
		got.chart, got.message = live.Data["chartVersion"], live.Data["message"]
	}
	if object, err := d.application(ctx, name); err == nil {
		report, _ := status.Of(object.Object)
		got.reason, health = report.Reason, document.Document(object.Object).Text("status", "health", "status")
	}
	return got, health
}
