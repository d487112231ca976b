// Command openclaw validates, publishes, reviews, installs and runs plugins.
// This package holds flags and printing; the workflows are under internal.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema/diag"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// errReported fails a command that has already printed its findings.
var errReported = errors.New("findings were reported")

// usageError is a command line that makes no sense, whatever the state of the machine.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root := a.rootCommand()
	started := false
	onStart(root, func() {
		started = true
		diag.SetGlobalFlags(a.globalFlags()...)
	})
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if findings, ok := err.(diag.List); ok { //nolint:errorlint // a wrapped list keeps its context
		a.notef("%v", findings)
	} else if !errors.Is(err, errReported) {
		a.notef("openclaw: %v", err)
	}
	if _, wrongUsage := errors.AsType[usageError](err); wrongUsage || !started {
		if !started && cmd != root {
			a.notef("Usage: %s", cmd.UseLine())
		}
		a.notef("Run '%s --help' for usage.", cmd.CommandPath())
		return exitUsage
	}
	return exitFailure
}

// onStart has every command call started once cobra has accepted its flags and arguments.
func onStart(cmd *cobra.Command, started func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			started()
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		onStart(sub, started)
	}
}

// globalFlags repeats --home and --config with absolute paths, so that a printed command works from any folder.
func (a *app) globalFlags() (flags []string) {
	paths, err := config.Locate(a.configOptions())
	if err == nil && a.home != "" {
		flags = append(flags, "--home", paths.Home)
	}
	if err == nil && a.configFile != "" {
		flags = append(flags, "--config", paths.File)
	}
	return flags
}
