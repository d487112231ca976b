package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/generate"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/scaffold"
	"github.com/openclaw-go/openclaw/registry/atomicfile"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) generateCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "generate [DIR]",
		Short: "Write a plugin's Go types and binding from its manifest",
		Long: `Write plugin_gen.go beside the manifest: the types of config, inputs and outputs, and the binding,
so that an entry without a handler is a compile error. It also brings the module's copy of the SDK up to date.`,
		Example: "  openclaw generate\n  openclaw generate plugins/notes --check",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			path := "."
			if len(args) > 0 {
				path = args[0]
			}
			return a.generate(path, check)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and exit 1 if anything is out of date")
	return cmd
}

func (a *app) generate(path string, check bool) error {
	source, err := schema.Load(path)
	if err != nil {
		return err
	}
	dir := filepath.Dir(source.File)
	file := filepath.Join(dir, generate.File)
	content, err := generate.Source(source.Manifest)
	if err != nil {
		return err
	}
	state, _, err := generate.Inspect(dir, source.Manifest)
	if err != nil {
		return err
	}
	if state == generate.Foreign {
		return fmt.Errorf("%s was not written by this command; rename it first", file)
	}
	sdk, err := scaffold.PlanSDKUpdate(dir)
	if err != nil {
		return err
	}
	switch {
	case state == generate.Current && !sdk.Needed():
		a.printf("%s is up to date.", file)
		return nil
	case check && state != generate.Current:
		return fmt.Errorf("%s does not match the manifest; run: %s", file, diag.Command("generate", dir))
	case check:
		return fmt.Errorf("the SDK in %s is not this openclaw's; run: %s", sdk.Folder, diag.Command("generate", dir))
	}
	if sdk.Needed() {
		if err := sdk.Apply(); err != nil {
			return err
		}
		a.printf("Updated the SDK in %s. That changes the code of each plugin that is built with it.", sdk.Folder)
	}
	if state != generate.Current {
		if err := atomicfile.Write(file, content, 0o644); err != nil {
			return err
		}
		a.printf("Wrote %s.", file)
	}
	return nil
}
