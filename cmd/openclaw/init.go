package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/port"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/scaffold"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) initCommand() *cobra.Command {
	var options scaffold.Options
	var form, from string
	var server serverFlags
	kinds := strings.Join(scaffold.Kinds, ", ")
	cmd := &cobra.Command{
		Use:   "init DIR [--mcp PACKAGE [-- ARG...]]",
		Short: "Write a new plugin, or make one of an existing MCP server",
		Long: `Write a working plugin named after DIR: manifest, Go code, test, and a pipeline that reviews, tests and publishes it.
It gets a Go module, or joins the one that DIR lies in. The plugins of a repository share one copy of the SDK,
which is brought up to date. No other file is overwritten.

With --mcp, write a plugin that pins an existing MCP server, fetched with your own npm or go, and capture its tools.
The words after -- are the server's arguments. They and the values of --env may hold ${workspace}, ${stateDir}
and ${config.KEY}.`,
		Example: "  openclaw init greeter\n  openclaw init bot --with channel,service\n  openclaw init weather --from openclaw.plugin.json\n" +
			"  openclaw init files --mcp npm:@modelcontextprotocol/server-filesystem --workspace write -- '${workspace}'",
		Args: server.checkArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Dir, options.JSON, options.Commit = args[0], form == "json", commit()
			if server.Package != "" {
				return a.scaffoldServer(cmd.Context(), options, server)
			}
			if form != "cue" && form != "json" {
				return usagef("--manifest is cue or json")
			}
			for _, kind := range options.With {
				if !slices.Contains(scaffold.Kinds, kind) {
					return usagef("--with takes %s; not %q", kinds, kind)
				}
			}
			return a.scaffold(options, from)
		},
	}
	cmd.Flags().StringSliceVar(&options.With, "with", nil, "add a working example of each of these `kinds`: "+kinds)
	cmd.Flags().StringVar(&form, "manifest", "cue", "the manifest's `format`: cue or json")
	cmd.Flags().StringVar(&from, "from", "", "port the manifest `file` of a plugin for the TypeScript OpenClaw")
	cmd.Flags().Var(&options.CI, "ci", "write the pipeline for github or gitlab (default: by the git remote, else github)")
	cmd.MarkFlagsMutuallyExclusive("with", "from")
	server.register(cmd)
	return a.jsonFlag(cmd)
}

func (a *app) scaffold(options scaffold.Options, from string) (err error) {
	ported := &port.Result{}
	if from != "" {
		if ported, err = port.Read(from); err != nil {
			return err
		}
		options.Ported = ported.Manifest
	}
	result, err := scaffold.Create(options)
	if err != nil {
		return err
	}
	result.Notes = append(ported.Notes, result.Notes...)
	if a.json {
		return a.printJSON(struct {
			*scaffold.Result
			Dropped    []string `json:"dropped,omitempty"`
			OutOfScope string   `json:"outOfScope,omitempty"`
		}{result, ported.Dropped, ported.OutOfScope})
	}
	a.printSection("Wrote the plugin "+result.ID, result.Files)
	a.printSection("Not carried over", ported.Dropped)
	a.printSection("Notes", result.Notes)
	a.printSection("Left to set, for the pipeline", result.ToSet)
	if ported.OutOfScope != "" {
		a.printSection("No entry was left", []string{ported.OutOfScope})
	}
	next := []string{
		diag.ShellLine("cd", options.Dir), "go test ./...", diag.Command("run", ".", "greet", "name=Ada"), diag.Command("publish", "."),
	}
	if from != "" {
		next = append(next[:2], "then write each handler in main.go, and declare its inputs and permissions in the manifest")
	}
	if filepath.Clean(options.Dir) == "." {
		next = next[1:]
	}
	a.printSection("Next", next)
	return nil
}
