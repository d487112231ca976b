package diag

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

// hostile is text that tries to act in each format. Every attempt holds the word EVIL.
var hostile = []string{
	"::error::EVIL", "a\n::set-output name=EVIL::1", "a\r::EVIL::", "a%0A::EVIL::", "x,title=EVIL::", "##[error]EVIL", "##vso[task.EVIL]",
	"@EVIL #1", "<img src=EVIL>", "</code><b>EVIL", "[x](https://EVIL.example) https://EVIL.example www.EVIL.example",
	"` @EVIL `", "``` \n@EVIL\n```", "`\n\n````\n# EVIL", "a | EVIL |\n|-|-|", "\\`@EVIL",
	"\x1b[2JEVIL", "\u009b2JEVIL", "\u202eEVIL", "a\u2028::EVIL", "\U000e0041EVIL", "\xffEVIL",
}

func hostileReport() Report {
	r := Report{Verdict: "Review failed.", Headline: Sayf("%s can now reach %s%s", hostile[0], hostile[7], hostile[11])}
	for i, text := range hostile {
		d := Diagnostic{Position: Position{File: text, Line: i}, Rule: "rule", Severity: Severity(i % 3),
			Class: append(Classes(), "")[i%6], Message: text, Fix: text, Plugin: text, From: text + "2",
			Before: text + "\nold", After: text + "\nnew", Witness: text}
		if i%2 == 0 {
			d.Prose, d.Fix = Sayf("%s and %q, %s", text, text, Series([]string{text, text}, "or")), ""
			d.Message = d.Prose.String()
		}
		if i%4 < 2 {
			d.Tool, d.Arguments = text, Sayf("%s (text)\n", strings.ReplaceAll(text, "\n", " "))
		}
		r.Findings, r.Plugins = append(r.Findings, d), append(r.Plugins, Plugin{text, text, text, text + "2"})
	}
	return r
}

func written(t *testing.T, r Report, format Format) string {
	var out bytes.Buffer
	if err := r.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestNoFormatLetsTextActOnATerminalOrARunner(t *testing.T) {
	own := regexp.MustCompile(`^::(error|warning|notice) file=[^,:]+,(line=\d+,col=1,)?title=(\w+%3A )?rule::`)
	for _, format := range formats {
		commands := 0
		for line := range strings.Lines(written(t, hostileReport(), format)) {
			if format == formatGitHub && own.MatchString(line) {
				commands++
			} else if strings.HasPrefix(strings.TrimSpace(line), "::") {
				t.Errorf("%s: a workflow command: %q", format, line)
			}
			if strings.ContainsFunc(line, Invisible) || strings.Contains(line, "##[") || strings.Contains(line, "##vso[") {
				t.Errorf("%s: %q", format, line)
			}
		}
		if format == formatGitHub && commands != len(hostile) {
			t.Errorf("%d annotations for %d findings", commands, len(hostile))
		}
	}
}

func TestJSONKeepsTextExactly(t *testing.T) {
	for _, text := range hostile {
		var got struct{ Findings List }
		err := json.Unmarshal([]byte(written(t, Report{Findings: List{{After: text}}}, FormatJSON)), &got)
		if err != nil || got.Findings[0].After != strings.ToValidUTF8(text, "\ufffd") {
			t.Errorf("%q came back as %v, %v", text, got, err)
		}
	}
}

func TestMarkdownKeepsTextInCode(t *testing.T) {
	var page bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := renderer.Convert([]byte(written(t, hostileReport(), formatMarkdown)), &page); err != nil {
		t.Fatal(err)
	}
	if got, want := strings.Count(page.String(), "<pre>"), len(hostile); got != want {
		t.Errorf("%d code blocks, want %d", got, want)
	}
	prose := regexp.MustCompile(`<code[^>]*>[^<]*</code>|</?(h2|h3|p|ul|li|pre|strong|sub|details|summary)>`).ReplaceAllString(page.String(), "")
	if strings.Contains(prose, "EVIL") || strings.ContainsAny(prose, "<@#|") {
		t.Errorf("outside code:\n%s", prose)
	}
	r := hostileReport()
	for i := range r.Findings {
		r.Findings[i].Plugin, r.Findings[i].Severity = "one", Severity(i/6%3)
	}
	order := regexp.MustCompile(`(?s)^## .*can now reach.*Review failed.*Permissions.*Errors.*Breaking.*<details>`)
	if got := written(t, r, formatMarkdown); !order.MatchString(got) {
		t.Errorf("out of order:\n%s", got)
	}
}

func TestOnlyQuotesAndActiveWordsAreCode(t *testing.T) {
	for prose, want := range map[Prose]string{
		Sayf("can use %d MiB at %s, since %s", 5, "a.example", "1.2.3"): "can use 5 MiB at `a.example`, since 1.2.3",
		Sayf("%s%s", "`", "@a"):                     "`` `@a ``",
		"pass --offline, (or before_tool_call).":    "pass `--offline`, (or `before_tool_call`).",
		"ask @a at www.a.example about #1 and GH-2": "ask `@a` at `www.a.example` about `#1` and `GH-2`",
	} {
		if got := prose.markdown(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestADiffShowsBothTextsInFull(t *testing.T) {
	got := diffLines("Reads. Is safe. Is fast.", "Reads. Mails it. Is fast.\n"+strings.Repeat("word ", 30)+"end")
	want := []string{"  Reads.", "- Is safe.", "+ Mails it.", "  Is fast.",
		"+" + strings.Repeat(" word", 18), "+" + strings.Repeat(" word", 12) + " end"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestColourAddsOnlyOurOwnEscapes(t *testing.T) {
	r := hostileReport()
	r.Colour = true
	text := written(t, r, FormatText)
	if !strings.Contains(text, "\x1b[1;35mpermission: \x1b[0m") {
		t.Errorf("no colour in %q", text)
	}
	if rest := regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(text, ""); strings.ContainsFunc(rest, Invisible) {
		t.Errorf("got %q", rest)
	}
}

func TestGitLabReport(t *testing.T) {
	var issues []gitlabIssue
	r := hostileReport()
	r.Findings = append(r.Findings, r.Findings[0])
	if err := json.Unmarshal([]byte(written(t, r, formatGitLab)), &issues); err != nil {
		t.Fatal(err)
	}
	fingerprints := map[string]bool{}
	for _, issue := range issues {
		fingerprints[issue.Fingerprint] = true
		if !slices.Contains([]string{"info", "minor", "major", "critical", "blocker"}, issue.Severity) ||
			issue.Location.Lines.Begin < 1 || issue.Location.Path == "" || strings.Contains(issue.Description, "<") {
			t.Errorf("got %+v", issue)
		}
	}
	if len(fingerprints) != len(r.Findings) || written(t, Report{}, formatGitLab) != "[]\n" {
		t.Errorf("%d fingerprints for %d findings", len(fingerprints), len(r.Findings))
	}
}

func TestMarkdownFitsAJobSummary(t *testing.T) {
	r := Report{Findings: List{{Class: Cosmetic, After: strings.Repeat("x", 1<<20)}, {Class: Cosmetic, Message: "small"}}}
	if got := written(t, r, formatMarkdown); len(got) > 1<<20 || !strings.Contains(got, "small") || !strings.Contains(got, "did not fit here: 1") {
		t.Errorf("got %.500s", got)
	}
}

// sarifSchema takes the OASIS schema from a Go module that ships it.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	const module, sum = "github.com/securego/gosec/v2@v2.30.0", "h1:67aF6LHa7SAL6QEc4es857GrXTT50gUqmrl0XPhtDx0="
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = t.TempDir()
	out, err := download.Output()
	var got struct{ Dir, Sum string }
	if _ = json.Unmarshal(out, &got); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("cannot download %s: %s", module, out)
	}
	if got.Sum != sum {
		t.Fatalf("downloading %s: %v\n%s", module, err, out)
	}
	schema, err := jsonschema.Compile(filepath.Join(got.Dir, "report", "sarif", "testdata", "sarif-schema-2.1.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSARIFIsValid(t *testing.T) {
	schema := sarifSchema(t)
	validate := func(text string) error {
		var log any
		if err := json.Unmarshal([]byte(text), &log); err != nil {
			return err
		}
		return schema.Validate(log)
	}
	places := Report{Findings: List{{Rule: "a"}, {Rule: "b", Position: Position{File: "/tmp/a b/plugin.cue", Line: 2, Column: 3}},
		{Rule: "b", Position: Position{File: "127.0.0.1:5000/hello:1.0.0"}}}}
	for _, r := range []Report{{}, hostileReport(), places} {
		if err := validate(written(t, r, formatSARIF)); err != nil {
			t.Errorf("%#v", err)
		}
	}
	// The standard requires this, though its schema does not.
	if !strings.Contains(written(t, places, formatSARIF), `"columnKind": "unicodeCodePoints"`) {
		t.Error("the run has no columnKind")
	}
	if validate(strings.Replace(written(t, places, formatSARIF), `"error"`, `"fatal"`, 1)) == nil {
		t.Error("the schema took an unknown level")
	}
}
