package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) doctorCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine can enforce, and what is wrong with the config or a plugin",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			report, err := health.Examine(a.configOptions())
			if err != nil {
				return err
			}
			if a.json {
				err = a.printJSON(report)
			} else {
				a.printDiagnosis(report)
			}
			if err == nil && !report.OK {
				return errReported
			}
			return err
		},
	})
}

func (a *app) printDiagnosis(r *health.Report) {
	a.printField("sandbox", r.Sandbox.String())
	for _, note := range r.Sandbox.Notes {
		a.printField("", note)
	}
	a.printField("home", r.Home)
	a.printField("config", r.Config)
	a.printField("lock", r.Lock)
	a.printField("state", r.StateDir)
	if len(r.Findings) > 0 {
		a.printf("\n%v", r.Findings)
	}
	if len(r.Plugins) > 0 {
		a.printf("")
	}
	for _, p := range r.Plugins {
		a.printf("%s: %s", diag.Line(strings.TrimSpace(p.ID+" "+p.Version)), p.State)
		for _, line := range troubles(p) {
			a.printf("  %s", line)
		}
	}
	if r.OK {
		a.printf("\nNo problems found.")
	}
}

// printField prints one line of a two-column summary, unless the value is empty.
func (a *app) printField(label, value string) {
	if value != "" {
		a.printf("%-10s %s", label, diag.Line(value))
	}
}
