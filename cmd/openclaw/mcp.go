package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/logbatch"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/gateway"
	"github.com/openclaw-go/openclaw/loader/mcp"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) mcpCommand() *cobra.Command {
	var flags sessionFlags
	var printConfig bool
	var caller string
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
			switch {
			case caller != "" && (!printConfig || flags.workspace != ""):
				return usagef("--caller goes with --print-config, and without --workspace")
			case caller != "" && !cmd.Flags().Changed("agent"):
				return a.printCallerConfig(caller, "")
			case caller != "":
				return a.printCallerConfig(caller, flags.agent)
			case printConfig:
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
			stop := followChanges(cmd.Context(), host, options.Logger, host.Reload)
			err = a.serveMCP(cmd.Context(), host, flags.agent)
			stop()
			return errors.Join(err, closeHost(host))
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&printConfig, "print-config", false, "print the JSON that adds this command to an MCP client, and exit")
	cmd.Flags().StringVar(&caller, "caller", "", "with --print-config, give the HTTP form for this `name` under gateway.callers")
	return cmd
}

// serveMCP serves one client on the standard streams, until it goes or ctx ends.
func (a *app) serveMCP(ctx context.Context, host *loader.Host, agentID string) error {
	outliveReaders()
	if isTerminal(a.stdin) {
		a.notef("Waiting for an MCP client on standard input. To set one up, run: %s", diag.Command("mcp", "--print-config"))
	}
	in, restore := a.polledStdin()
	defer restore()
	return mcp.ServeStream(ctx, host, in, a.stdout, mcp.Options{AgentID: agentID, Version: version()})
}
