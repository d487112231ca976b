package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) verifyCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:               "verify [ID...]",
		Short:             "Check the digests, signatures, trust and grants of what is installed, offline",
		ValidArgsFunction: a.completeIDs,
		RunE: func(_ *cobra.Command, ids []string) error {
			inventory, err := health.Load(a.configOptions())
			if err != nil {
				return err
			}
			verdicts, err := inventory.Verify(ids...)
			if err != nil {
				return err
			}
			if a.json {
				err = a.printJSON(verdicts)
			} else {
				a.printVerdicts(verdicts)
			}
			if err == nil && slices.ContainsFunc(verdicts, func(v health.Verdict) bool { return !v.OK }) {
				return errReported
			}
			return err
		},
	})
}

func (a *app) printVerdicts(verdicts []health.Verdict) {
	if len(verdicts) == 0 {
		a.notef("nothing is installed")
	}
	for _, v := range verdicts {
		result := "ok, unsigned"
		if !v.OK {
			result = "FAILED: " + v.Error
		} else if v.Signer != "" {
			result = "ok, signed by " + v.Signer
		}
		a.printf("%s", diag.Line(strings.TrimSpace(v.ID+" "+v.Version)+": "+result))
	}
}
