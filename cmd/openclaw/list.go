package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) listCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the plugins and their state, without running any",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			inventory, err := health.Load(a.configOptions())
			if err != nil {
				return err
			}
			plugins := inventory.List()
			switch {
			case a.json:
				err = a.printJSON(plugins)
			case len(plugins) == 0:
				a.notef("%s has no plugins; add one with `%s`", inventory.Config.File, diag.Command("install", "REF"))
			default:
				err = a.printPlugins(plugins)
			}
			return cmp.Or(err, inventory.Config.Problems().Err())
		},
	})
}

func (a *app) printPlugins(plugins []health.Plugin) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tVERSION\tSTATE\tOFFERS\tSOURCE")
	for _, p := range plugins {
		state := p.State
		if !p.Sandbox {
			state += ", no sandbox"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
			diag.Line(p.ID), diag.Line(cmp.Or(p.Version, "-")), state, offers(p), diag.Line(cmp.Or(p.Source, "-")))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, p := range plugins {
		for _, line := range troubles(p) {
			a.notef("%s: %s", diag.Line(p.ID), line)
		}
	}
	return nil
}

func offers(p health.Plugin) string {
	var parts []string
	add := func(count int, noun, remark string) {
		if count > 1 {
			noun += "s"
		}
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s%s", count, noun, remark))
		}
	}
	off := ""
	if len(p.DisabledTools) > 0 {
		off = fmt.Sprintf(" (%d off)", len(p.DisabledTools))
	}
	add(len(p.Tools), "tool", off)
	add(len(p.Channels), "channel", "")
	add(len(p.Hooks), "hook", "")
	add(len(p.Routes), "route", "")
	add(len(p.Services), "service", "")
	return cmp.Or(strings.Join(parts, ", "), "-")
}

// troubles gives all that is amiss with a plugin, a line each.
func troubles(p health.Plugin) []string {
	lines := slices.Clone(p.Problems)
	for _, warning := range p.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	if p.Enabled && p.LastError != "" && len(p.Problems) == 0 {
		lines = append(lines, fmt.Sprintf("last error, after %d restarts: %s", p.Restarts, p.LastError))
	}
	for i, line := range lines {
		lines[i] = diag.Line(line)
	}
	return lines
}
