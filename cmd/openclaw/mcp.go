package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/logbatch"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/gateway"
	"github.com/openclaw-go/openclaw/loader/mcp"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) mcpCommand() *cobra.Command {
	var flags sessionFlags
	var printConfig bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve tools to an MCP client on standard input and output",
		Long: `Serve tools to an MCP client on standard input and output. The client starts this command;
--print-config gives the lines for its settings. It is told when a change to the config or an
install changes its tools. Services and channels run only under serve.`,
		Example: "  openclaw mcp --print-config\n  openclaw mcp --print-config --workspace ~/projects",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := a.hostOptions(flags)
			if err != nil {
				return err
			}
			if printConfig {
				return a.printMCPConfig(flags)
			}
			// Some clients never read a server's standard error, and calls must not wait for them.
			batches := logbatch.NewLossy(a.stderr)
			defer batches.Close()
			options.Logger = slog.New(slog.NewTextHandler(batches, nil))
			options.OnCall = gateway.NewMonitor(options.Logger).Record
			host, err := loader.Open(options)
			if err != nil {
				return err
			}
			stop := followChanges(cmd.Context(), host, options.Logger)
			err = a.serveMCP(cmd.Context(), host, flags.agent)
			stop()
			return errors.Join(err, closeHost(host))
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&printConfig, "print-config", false, "print the JSON that adds this command to an MCP client, and exit")
	return cmd
}

// serveMCP serves one client on the standard streams, until it goes or ctx ends.
func (a *app) serveMCP(ctx context.Context, host *loader.Host, agentID string) error {
	outliveReaders()
	if isTerminal(a.stdin) {
		a.notef("Waiting for an MCP client on standard input. To set one up, run: %s", diag.Command("mcp", "--print-config"))
	}
	return mcp.ServeStream(ctx, host, a.stdin, a.stdout, mcp.Options{AgentID: agentID, Version: version()})
}

// printMCPConfig spells out every path: a client starts us in another folder, with little of this environment.
func (a *app) printMCPConfig(flags sessionFlags) error {
	program, err := ownPath()
	if err != nil {
		return err
	}
	paths, err := config.Locate(a.configOptions())
	if err != nil {
		return err
	}
	args := []string{"mcp", "--home", paths.Home}
	if a.configFile != "" {
		args = append(args, "--config", paths.File)
	}
	if flags.agent != config.MainAgent {
		args = append(args, "--agent", flags.agent)
	}
	if flags.workspace != "" {
		workspace, err := filepath.Abs(flags.workspace)
		if err != nil {
			return err
		}
		args = append(args, "--workspace", workspace)
	}
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	return a.printJSON(map[string]map[string]server{"mcpServers": {"openclaw": {program, args}}})
}

// ownPath prefers the path that we were run by, since a package manager's link outlasts the version behind it.
func ownPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if link, err := exec.LookPath(os.Args[0]); err == nil {
		if target, _ := filepath.EvalSymlinks(link); target == program {
			return filepath.Abs(link)
		}
	}
	return program, nil
}
