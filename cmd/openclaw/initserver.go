package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/capture"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/scaffold"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// serverFlags are those of init --mcp.
type serverFlags struct {
	scaffold.Server
	captureFlags
}

func (f *serverFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Package, "mcp", "", "pin an existing MCP server: `npm:PACKAGE` or go:PACKAGE, with @VERSION if you like")
	cmd.Flags().StringArrayVar(&f.Env, "env", nil, "pass the server a secret setting as the variable `NAME`, or a plain NAME=VALUE; may be repeated")
	cmd.Flags().StringArrayVar(&f.Allow, "allow", nil, "let the server connect to `HOST[:PORT]`; may be repeated")
	cmd.Flags().StringVar((*string)(&f.Workspace), "workspace", "", "the server's `access` to the agent's workspace: read or write")
	f.captureFlags.register(cmd)
	for _, other := range []string{"with", "from"} {
		cmd.MarkFlagsMutuallyExclusive("mcp", other)
	}
}

// checkArgs takes what follows -- as the server's arguments.
func (f *serverFlags) checkArgs(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); dash > 0 && f.Package != "" {
		args, f.Args = args[:dash], args[dash:]
	}
	for _, name := range []string{"env", "allow", "workspace", "set", "no-sandbox"} {
		if cmd.Flags().Changed(name) && f.Package == "" {
			return fmt.Errorf("--%s goes with --mcp", name)
		}
	}
	if form := cmd.Flags().Lookup("manifest"); f.Package != "" && form.Changed && form.Value.String() != "json" {
		return errors.New("with --mcp the manifest is JSON")
	}
	if f.Workspace != "" && f.Workspace != schema.AccessRead && f.Workspace != schema.AccessWrite {
		return errors.New("--workspace is read or write")
	}
	return cobra.ExactArgs(1)(cmd, args)
}

func (a *app) scaffoldServer(ctx context.Context, options scaffold.Options, flags serverFlags) error {
	written, err := scaffold.CreateServer(ctx, options, flags.Server)
	if err != nil {
		return err
	}
	tools, err := a.capture(ctx, options.Dir, flags.captureFlags)
	if err != nil {
		scaffold.MarkUnfinished(options.Dir, true)
		if failure, ok := errors.AsType[*capture.Failure](err); ok {
			err = withRemedies(err, "Flags that may help, if you run init again:", failure, func(r capture.Remedy) string { return r.Flags })
			return fmt.Errorf("%w\nOr edit %s, and run `%s`", err, filepath.Join(options.Dir, schema.JSONFile), diag.Command("capture", options.Dir))
		}
		return err
	}
	if a.json {
		return a.printJSON(struct {
			*scaffold.Result
			Tools   []string `json:"tools"`
			LeftOut []string `json:"leftOut,omitempty"`
		}{written, tools.Tools, tools.LeftOut})
	}
	a.printSection("Wrote the plugin "+written.ID, written.Files)
	a.printCaptured(tools)
	a.printSection("Notes", written.Notes)
	a.printSection("Left to set, if you publish it from a pipeline", written.ToSet)
	folder := options.Dir
	if !filepath.IsAbs(folder) && !strings.HasPrefix(folder, ".") {
		folder = "./" + folder
	}
	next := []string{diag.Command("install", folder)}
	for _, variable := range flags.Env {
		if !strings.Contains(variable, "=") {
			next = append(next, diag.Command("config", "set", "plugins.entries."+written.ID+".config."+variable, "-"))
		}
	}
	a.printSection("Next", next)
	return nil
}
