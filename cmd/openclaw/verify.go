package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/loader/installed"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) verifyCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:               "verify [ID...]",
		Short:             "Check the digests, signatures, trust and grants of what is installed, offline",
		ValidArgsFunction: a.completeIDs,
		RunE: func(_ *cobra.Command, ids []string) error {
			set, err := a.loadInstalled()
			if err != nil {
				return err
			}
			for _, id := range ids {
				if p := set.Plugin(id); p == nil || p.Locked == nil {
					return fmt.Errorf("%q is not installed; see `openclaw list`", id)
				}
			}
			verdicts := health.Verify(slices.DeleteFunc(slices.Clone(set.All()), func(p *installed.Plugin) bool {
				return p.Locked == nil || len(ids) > 0 && !slices.Contains(ids, p.ID)
			}))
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
		a.printf("%s", diag.Line(v.ID+" "+v.Version+": "+result))
	}
}
