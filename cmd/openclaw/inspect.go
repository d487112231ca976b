package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/inspect"
	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) inspectCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:   "inspect ID|REF|DIR",
		Short: "Show what a plugin offers and may reach, without running it",
		Args:  cobra.ExactArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
			ids, _ := a.completeIDs(cmd, given, prefix)
			return ids, cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := a.inspect(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(report)
			}
			a.printInspection(report)
			return nil
		},
	})
}

func (a *app) inspect(ctx context.Context, target string) (*inspect.Report, error) {
	ref, err := registry.ParseReference(target)
	_, statErr := os.Stat(target)
	isManifest := slices.Contains([]string{".cue", ".json"}, filepath.Ext(target))
	if err == nil && ref.Kind == registry.Source || statErr == nil && (err != nil || isManifest) {
		return inspect.Source(target)
	}
	if err != nil {
		return nil, err
	}
	inventory, err := health.Load(a.configOptions())
	if err != nil {
		return nil, err
	}
	if _, locked := inventory.Lock.Plugins[target]; locked {
		return inspect.Installed(inventory, target)
	}
	if source := inventory.Config.Plugins[target].Source; source != "" {
		return nil, fmt.Errorf("%s is not installed; run `%s`, or `%s`", target, diag.Command("install"), diag.Command("inspect", source))
	}
	client := a.registryClient(inventory.Config, nil)
	defer client.Close()
	return inspect.Published(ctx, inventory.Config, client, ref)
}

func (a *app) printInspection(r *inspect.Report) {
	a.printf("%s %s: %s\n", r.ID, r.Version, diag.Line(r.Description))
	a.printField("name", r.Name)
	a.printField("from", r.From)
	a.printField("digest", r.Digest)
	if r.Digest != "" {
		a.printField("signed by", signers(r))
	}
	a.printField("platforms", strings.Join(r.Platforms, ", "))
	a.printField("license", r.License)
	a.printField("source", r.Source)
	if r.Status == nil { // otherwise they are among its warnings
		a.printField("withdrawn", r.WithdrawnBecause)
		a.printField("deprecated", r.Deprecated)
	} else {
		a.printField("state", r.Status.State)
		for _, line := range troubles(*r.Status) {
			a.printField("", line)
		}
		if !r.Status.Sandbox {
			a.printField("sandbox", "off, so nothing below is enforced")
		}
	}
	for _, warning := range r.Warnings {
		a.notef("warning: %s", diag.Line(warning))
	}
	a.printSection("Tools", toolLines(r))
	var settings []string
	for _, s := range r.Settings() {
		settings = append(settings, annotated(s.Key, s.Traits, s.Description))
	}
	a.printSection("Settings", settings)
	a.printSection("This plugin", r.Powers)
	if p := r.Permissions; len(p.Network) == 0 && len(p.Files) == 0 && p.Workspace == schema.AccessNone {
		a.printf("\nIt asks for no network, and no files but its own.")
	}
	a.printContents(r)
}

func (a *app) printContents(r *inspect.Report) {
	if r.Contents == nil {
		if r.Digest != "" && r.Path == "" && !r.Installed {
			a.notef("to see the modules or packages inside it, first run `%s`", diag.Command("pull", r.From+":"+r.Version))
		}
		return
	}
	title, lines := "npm packages", []string{}
	if r.Contents.Go != "" {
		title, lines = "Built with", []string{r.Contents.Go}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Contents.Dependencies)) {
		lines = append(lines, name+" "+strings.Join(r.Contents.Dependencies[name], ", "))
	}
	a.printSection(title, lines)
}

func signers(r *inspect.Report) string {
	names := slices.Clone(r.Signers)
	if r.UnknownSignatures > 0 {
		names = append(names, fmt.Sprintf("%d not verified", r.UnknownSignatures))
	}
	if len(names) == 0 {
		return "nobody"
	}
	return strings.Join(names, ", ")
}

func toolLines(r *inspect.Report) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(r.Tools)) {
		var traits []string
		if r.Tools[name].Optional {
			traits = append(traits, "optional")
		}
		shown := name
		if r.Status != nil {
			shown = r.Status.Prefix + name
		}
		if r.Status != nil && slices.Contains(r.Status.DisabledTools, shown) {
			traits = append(traits, "disabled")
		}
		line := annotated(shown, traits, r.Tools[name].Description)
		if r.Tools[name].ReadOnly {
			line += " (said to be read-only)"
		}
		lines = append(lines, line)
		for _, argument := range r.Arguments(name) {
			lines = append(lines, "  "+annotated(argument.Key, argument.Traits, argument.Description))
		}
	}
	return lines
}

func annotated(name string, traits []string, description string) string {
	if len(traits) > 0 {
		name += " (" + strings.Join(traits, ", ") + ")"
	}
	return strings.TrimSuffix(name+": "+description, ": ")
}

func (a *app) printSection(title string, lines []string) {
	if len(lines) > 0 {
		a.printf("\n%s:", title)
	}
	for _, line := range lines {
		a.printf("  %s", diag.Line(line))
	}
}
