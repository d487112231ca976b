package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/install"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) outdatedCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:   "outdated",
		Short: "Show installed, allowed and newest versions, and fail if an installed one is withdrawn",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d := a.newDialogue(trustFlags{})
			standings, err := d.Outdated(cmd.Context())
			if err = d.finish(err); standings == nil {
				return err
			}
			return errors.Join(a.printStandings(standings), err, withdrawnError(standings))
		},
	})
}

func (a *app) printStandings(standings []install.Standing) error {
	if a.json {
		return a.printJSON(standings)
	}
	if len(standings) == 0 {
		a.notef("no plugin is installed from a registry")
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tINSTALLED\tALLOWED\tNEWEST\tNOTE")
	for _, s := range standings {
		notes := noticeTexts(s.Withdrawn, s.Deprecated)
		if s.OtherSigner != "" {
			notes = append(notes, s.OtherSigner+" has another signer")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", diag.Line(s.ID), diag.Line(s.Installed),
			cmp.Or(s.Allowed, "-"), cmp.Or(s.Newest, "-"), cmp.Or(strings.Join(notes, "; "), "-"))
	}
	return table.Flush()
}

// noticeTexts labels a publisher's reasons, and makes them safe for a terminal.
func noticeTexts(withdrawn, deprecated string) (texts []string) {
	if withdrawn != "" {
		texts = append(texts, "withdrawn: "+diag.Line(withdrawn))
	}
	if deprecated != "" {
		texts = append(texts, "deprecated: "+diag.Line(deprecated))
	}
	return texts
}

func withdrawnError(standings []install.Standing) error {
	var errs []error
	for _, s := range standings {
		advice := fmt.Sprintf("`%s` moves it to %s", diag.Command("update", s.ID), s.Allowed)
		if s.Allowed == "" && s.Newest != "" {
			advice = "the config allows no other version, so change its version there to " + s.Newest
		} else if s.Allowed == "" {
			advice = fmt.Sprintf("no other version is known, so consider `%s`", diag.Command("disable", s.ID))
		}
		if s.Withdrawn != "" {
			errs = append(errs, fmt.Errorf("%s %s is withdrawn; %s", s.ID, s.Installed, advice))
		}
	}
	return errors.Join(errs...)
}
