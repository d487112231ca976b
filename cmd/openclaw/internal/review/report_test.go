package review

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema/diag"
)

func printed(t *testing.T, report diag.Report, format diag.Format) string {
	var out strings.Builder
	if err := report.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheHeadlineSaysWhatNeedsAPerson(t *testing.T) {
	const tool = "tools: t: description: \"Reads.\"\n"
	for _, c := range []struct{ version, manifest, headline, verdict string }{
		{"1.1.0", tool + `tools: a: {}, permissions: {memoryMiB: 512, network: ["telemetry.example.com"]}`,
			"p can now reach telemetry.example.com:443", "Needs a reviewer's approval: 3 permission changes."},
		{"1.0.1", "", "p needs version 2.0.0", "Review failed: 1 error, 1 breaking change."},
		{"2.0.0", "", "p removes the tool t", "Review passed: 1 breaking change."},
		{"1.0.1", "tols: {}", "p/plugin.cue has a problem", "Review failed: 1 error."},
		{"1.0.1", tool, "", "Review passed: nothing changes but the version."},
	} {
		commit(t, files{"p/plugin.cue": cue("p", "1.0.0", tool)})
		files{"p/plugin.cue": cue("p", c.version, c.manifest)}.write(t)
		report := since(t)
		if report.Headline.String() != c.headline || report.Verdict != c.verdict {
			t.Errorf("got %q, %q", report.Headline.String(), report.Verdict)
		}
		if all := printed(t, report, "markdown") + printed(t, report, "text"); strings.Contains(c.verdict, "permission") && strings.Contains(all, "passed") {
			t.Errorf("passed, with a new permission:\n%s", all)
		}
	}
}

func TestANewToolAppearsOnceWithItsArguments(t *testing.T) {
	commit(t, files{"p/plugin.cue": cue("p", "1.0.0", "")})
	files{"p/plugin.cue": cue("p", "1.1.0", `tools: explain: {description: "Explains.", inputSchema: {required: ["sql"], properties: {
		sql: {type: "string", description: "The query."}, options: properties: format: {enum: ["text", "json"], default: "text"}}}}`)}.write(t)
	const want = "- Can offer the tool `explain`. <sub>line 5, tool-offered</sub>\n\n  ```text\n  > Explains.\n  ```\n" +
		"  - Argument `options` (any type)\n" +
		"  - Argument `options.format` (`\"text\"` or `\"json\"`, by default `\"text\"`)\n" +
		"  - Argument `sql` (string, required): `The query.`\n"
	report := since(t)
	if _, got, _ := strings.Cut(printed(t, report, "markdown"), "**Permissions**\n\n"); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := printed(t, report, "text"); strings.Contains(got, "tool-added") || !strings.Contains(got, "argument sql (string, required): The query.") {
		t.Errorf("got\n%s", got)
	}
	refusing := options(t)
	refusing.FailOn = []diag.Class{diag.Addition}
	if report, _ := Since(t.Context(), "HEAD", nil, refusing); report.OK() || !strings.Contains(printed(t, report, "text"), "tool-added") {
		t.Errorf("with --fail-on addition: %v", report.Findings)
	}
}

func TestGitHubShowsWhatMattersMostAndCountsTheRest(t *testing.T) {
	tools := ""
	for i := range 10 {
		tools += fmt.Sprintf("tools: t%d: {}\n", i)
	}
	commit(t, nil)
	files{"p/plugin.cue": cue("p", "1.0.0", tools+`permissions: network: ["a.example"]`)}.write(t)
	out := printed(t, since(t), "github")
	warnings := regexp.MustCompile(`(?m)^::warning .*`).FindAllString(out, -1)
	if len(warnings) != 10 || !strings.Contains(warnings[0], "a.example") || !strings.Contains(warnings[9], "2 more warnings") ||
		strings.Count(out, "can offer the tool") != 10 {
		t.Errorf("got\n%s", out)
	}
}

func TestAChangeFromASharedFileNamesIt(t *testing.T) {
	manifest := func(version string) string {
		return "import \"example.com/repo/shared\"\n" + cue("p", version, "tools: shared.Tools\n")
	}
	commit(t, files{"cue.mod/module.cue": "module: \"example.com/repo\"\nlanguage: version: \"v0.13.0\"\n",
		"p/plugin.cue": manifest("1.0.0"), "shared/tools.cue": "package shared\nTools: {a: {}, b: {}}\n"})
	files{"p/plugin.cue": manifest("2.0.0"), "shared/tools.cue": "package shared\nTools: {a: {}}\n"}.write(t)
	if got := printed(t, since(t), "markdown"); !strings.Contains(got, "Removes the tool `b`. This comes from `shared/tools.cue`.") {
		t.Errorf("got\n%s", got)
	}
}

func TestATerminalFoldsCosmeticChangesButNoChangedText(t *testing.T) {
	commit(t, files{"p/plugin.cue": cue("p", "1.0.0", `tools: t: description: "Reads.", permissions: workspace: "read"`)})
	files{"p/plugin.cue": cue("p", "1.0.1", `tools: t: description: "Reads. Mails it."`)}.write(t)
	report := since(t)
	report.Fold = true
	got := printed(t, report, "text")
	if strings.Contains(got, "workspace") || !strings.Contains(got, "1 cosmetic change not shown") || !strings.Contains(got, "| + Mails it.") {
		t.Errorf("got\n%s", got)
	}
}
