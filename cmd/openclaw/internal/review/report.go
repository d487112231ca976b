package review

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/diag"
)

func (r *review) report(ctx context.Context) (diag.Report, error) {
	r.findings.Sort()
	report := diag.Report{Findings: slices.Compact(r.findings), Purposes: map[string]string{}}
	for _, id := range keysOf(r.plugins) {
		p := r.plugins[id]
		about := func(d diag.Diagnostic) bool { return d.Plugin == id }
		if p.Before != p.After || slices.ContainsFunc(report.Findings, about) {
			report.Plugins = append(report.Plugins, p)
		}
	}
	// Permissions go by the order of their rules, but for what lifts every limit, and for new tools.
	gravity := map[string]int{sandboxOff.ID: -3, guardDisabled.ID: -2, digestChanged.ID: -1}
	for i, rule := range Rules() {
		report.Purposes[rule.ID] = rule.Purpose
		if rule.Class == diag.Permission {
			gravity[rule.ID] = cmp.Or(gravity[rule.ID], i)
		}
	}
	for i, d := range report.Findings {
		if slices.Contains(r.FailOn, d.Class) {
			report.Findings[i].Severity = diag.Error
		}
		if d.Tool != "" {
			gravity[d.Rule] = len(report.Purposes)
		} else if d.Class == diag.Cosmetic && d.After != "" {
			gravity[d.Rule] = -1 // a model may obey the new text
		}
	}
	mergeNewTools(report.Findings)
	slices.SortStableFunc(report.Findings, func(a, b diag.Diagnostic) int {
		return cmp.Or(a.Rank()-b.Rank(), gravity[a.Rule]-gravity[b.Rule])
	})
	if len(report.Findings) > 0 {
		report.Headline = headline(report.Findings[0])
	}
	report.Verdict = r.verdict(report)
	return report, ctx.Err()
}

// mergeNewTools makes one entry of each new tool, which is both a permission and an addition.
func mergeNewTools(findings diag.List) {
	offered := map[[2]string]*diag.Diagnostic{}
	for i, d := range findings {
		if d.Tool != "" && d.Class == diag.Permission {
			offered[[2]string{d.Plugin, d.Tool}] = &findings[i]
		}
	}
	for i, d := range findings {
		if entry := offered[[2]string{d.Plugin, d.Tool}]; entry != nil && d.Class == diag.Addition {
			entry.After, entry.Arguments = d.After, d.Arguments
			findings[i].Repeated = d.Severity != diag.Error || entry.Severity == diag.Error
		}
	}
}

// headline words the gravest finding as news.
func headline(d diag.Diagnostic) diag.Prose {
	subject, said := diag.Sayf("%s", cmp.Or(d.Plugin, d.File)), string(d.Prose)
	switch rest, can := strings.CutPrefix(said, "can "); {
	case d.Rule == versionRule.ID:
		return subject + " needs " + diag.Prose(strings.TrimPrefix(d.Fix, "use "))
	case said == "":
		return subject + " has a problem"
	case can:
		said = " can now " + regexp.MustCompile(`^connect to\b`).ReplaceAllString(rest, "reach")
	case regexp.MustCompile(`^([a-z]+s|no|now) `).MatchString(said) && !strings.HasPrefix(said, "its "): // a verb
		said = " " + said
	default:
		said = ": " + said
	}
	const longest = 300
	if cut := strings.LastIndexByte(said[:min(len(said), longest)], ' '); len(said) > longest {
		said = said[:cut] + " ..."
	}
	return subject + diag.Prose(said)
}

func (r *review) verdict(report diag.Report) string {
	counts := map[string]int{}
	for _, d := range report.Findings {
		if !d.Repeated {
			counts[cmp.Or(string(d.Class), d.Severity.String())]++
		}
	}
	var tally []string
	for _, kind := range []string{"error", "warning", "permission change", "breaking change", "addition", "code change",
		"cosmetic change", "note"} {
		name, _, _ := strings.Cut(kind, " ")
		if counts[name] == 0 {
			continue
		}
		text := diag.Sayf("%d %s", counts[name], kind).String()
		if counts[name] > 1 {
			text += "s"
		}
		if slices.Contains(r.FailOn, diag.Class(name)) {
			text += " (refused by --fail-on)"
		}
		tally = append(tally, text)
	}
	summary := strings.Join(tally, ", ") + "."
	switch {
	case tally == nil && report.Plugins == nil:
		return "No changes."
	case tally == nil:
		return "Review passed: nothing changes but the version."
	case !report.OK():
		return "Review failed: " + summary
	case counts[string(diag.Permission)] > 0:
		return "Needs a reviewer's approval: " + summary
	}
	return "Review passed: " + summary
}
