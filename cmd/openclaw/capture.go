package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/capture"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/scaffold"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// captureFlags are shared by capture and init.
type captureFlags struct {
	settings  []string
	noSandbox bool
	// binary is a ready executable, in place of one built from the folder.
	binary string
}

func (f *captureFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.settings, "set", nil, "start the server with this `KEY=VALUE` in its config, which is not saved; may be repeated")
	noSandboxFlag(cmd, &f.noSandbox)
}

// captured is what a capture reports.
type captured struct {
	File    string   `json:"file"`
	Changed bool     `json:"changed"`
	Tools   []string `json:"tools"`
	LeftOut []string `json:"leftOut,omitempty"`
}

func (a *app) captureCommand() *cobra.Command {
	var flags captureFlags
	cmd := &cobra.Command{
		Use:   "capture [DIR]",
		Short: "Pin an MCP server's tools in its manifest",
		Long: `Start the MCP server of the plugin in DIR in the sandbox, with its manifest's grants, and write what it lists
to tools and mcp.instructions. The rest of the manifest stays, as do each tool's optional, enabledByDefault and timeout.
A setting that --set does not give gets a made-up value, which grants nothing.`,
		Example: "  openclaw capture ./files\n  openclaw capture ./tickets --set 'TICKETS_TOKEN=${TICKETS_TOKEN}'",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := "."
			if len(args) > 0 {
				dir = args[0]
			}
			result, err := a.capture(cmd.Context(), dir, flags)
			if failure, ok := errors.AsType[*capture.Failure](err); ok {
				return withRemedies(err, "What may help:", failure, func(r capture.Remedy) string { return r.Edit })
			} else if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(result)
			}
			a.printCaptured(result)
			return nil
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&flags.binary, "binary", "", "ask this executable `file`, for a native server that is not built from Go")
	return a.jsonFlag(cmd)
}

func (a *app) capture(ctx context.Context, dir string, flags captureFlags) (*captured, error) {
	source, err := schema.Load(dir)
	if err != nil {
		return nil, err
	}
	if source.Manifest.MCP == nil {
		return nil, fmt.Errorf("%s has no mcp block, so there is no server to ask; see `%s`", source.File, diag.Command("init", "--help"))
	}
	if flags.binary != "" && source.Manifest.RunsOnNode() {
		return nil, errors.New("--binary is for a native server, and this one runs on Node")
	}
	own, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	scratch, err := loader.MakeScratch("openclaw-capture-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = loader.RemoveScratch(scratch) }()
	plugin := loader.Plugin{Manifest: source.Manifest, Executable: filepath.Join(scratch, "server.exe")}
	if err := readSettings(&plugin, flags.settings, own); err != nil {
		return nil, err
	}
	if err := a.confiner(flags.noSandbox)(ctx, &plugin); err != nil {
		return nil, err
	}
	if flags.binary != "" {
		// The form that publish takes is accepted too.
		err = build.Copy(strings.TrimPrefix(flags.binary, registry.ThisPlatform()+"="), plugin.Executable)
	} else {
		err = build.Plugin(ctx, source, registry.ThisPlatform(), plugin.Executable)
	}
	if err != nil {
		return nil, err
	}
	listed, err := capture.Ask(ctx, plugin, own)
	if err != nil {
		return nil, err
	}
	result := &captured{File: source.File, Tools: append([]string{}, toolNames(listed.Manifest)...), LeftOut: listed.LeftOut}
	if result.Changed, err = listed.Pin(source); err != nil {
		return nil, err
	}
	scaffold.MarkUnfinished(filepath.Dir(source.File), false)
	return result, nil
}

func (a *app) printCaptured(result *captured) {
	for _, notice := range result.LeftOut {
		a.notef("warning: %s", diag.Line(notice))
	}
	verb := "Pinned %s in %s: %s"
	if !result.Changed {
		verb = "Nothing has changed in the %s of %s: %s"
	}
	count := fmt.Sprint(len(result.Tools), " tools")
	if len(result.Tools) == 1 {
		count = "1 tool"
	}
	a.printf(verb, count, result.File, strings.Join(result.Tools, ", "))
}

func withRemedies(err error, title string, failure *capture.Failure, word func(capture.Remedy) string) error {
	for _, remedy := range failure.Remedies {
		title += "\n  " + diag.Line(word(remedy))
	}
	return fmt.Errorf("%w\n%s", err, title)
}
