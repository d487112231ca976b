package review

import (
	"os"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// fork commits theirs to a branch called main, and leaves the test on the commit before that.
func fork(t *testing.T, base, theirs files) {
	commit(t, base)
	git(t, "checkout", "-q", "-B", "main")
	theirs.write(t)
	git(t, "add", "-A")
	git(t, "commit", "-q", "-m", "theirs")
	git(t, "checkout", "-q", "HEAD~")
}

func fixed(t *testing.T, ref string) (report diag.Report, notes string) {
	t.Helper()
	o := options(t)
	o.Fix = func(note string) { notes += note + "\n" }
	report, err := Since(t.Context(), ref, nil, o)
	if err != nil {
		t.Fatal(err)
	}
	return report, notes
}

func TestTheVersionRuleHoldsAgainstTheTipOfTheBase(t *testing.T) {
	at := func(version string) files { return files{"a/plugin.cue": cue("a", version, "")} }
	code := func(name string) files { return files{name: "package main\n"} }
	theirs := with(at("0.1.1"), code("a/theirs.go"))
	const taken = "main has version 0.1.1 already, so a change (changes its code: a/ours.go) needs a patch bump from 0.1.1, " +
		"but the version is 0.1.1; use version 0.1.2\n[code-changed]"
	for name, c := range map[string]struct {
		base, theirs, ours files
		want               string
	}{
		"the same bump": {at("0.1.0"), theirs, with(at("0.1.1"), code("a/ours.go")), taken},
		"the same bump, after a move": {at("0.1.0"), files{"a/plugin.cue": "", "x/a/plugin.cue": cue("a", "0.1.1", "")},
			with(at("0.1.1"), code("a/ours.go")), taken},
		"a later bump":         {at("0.1.0"), theirs, with(at("0.1.2"), code("a/ours.go")), "[code-changed]"},
		"a smaller bump":       {at("0.1.0"), at("0.2.0"), with(at("0.1.1"), code("a/ours.go")), "use version 0.2.1\n[code-changed]"},
		"no change of our own": {at("0.1.0"), theirs, files{"a/README.md": "Hello."}, ""},
		"the very same change": {at("0.1.0"), theirs, theirs, "[code-changed]"},
		"added by both":        {nil, theirs, with(at("0.1.1"), code("a/ours.go")), "use version 0.2.0\n[plugin-added]"},
	} {
		t.Run(name, func(t *testing.T) {
			fork(t, c.base, c.theirs)
			c.ours.write(t)
			report, err := Since(t.Context(), "main", nil, options(t))
			if err != nil {
				t.Fatal(err)
			}
			expect(t, report, c.want)
			if report, _ := fixed(t, "main"); !report.OK() {
				t.Errorf("after the fix:\n%v", report.Findings)
			}
		})
	}
}

func TestFixChangesOnlyTheVersion(t *testing.T) {
	const json = `{"license": "1.0.0", "description": "Ünï 1.0.0", "configSchema": {"properties": {"version": {"const": "1.0.0"}}}, ` +
		`"version" :` + "\n" + `  "NEW", "apiVersion": "openclaw.plugin/v1", "id": "a"}`
	inCUE := "// version: \"1.0.0\"\n" + cue("a", "NEW", "license: \"1.0.0\" // as of 1.0.0")
	for name, c := range map[string]struct{ file, text, from, to string }{
		"CUE":           {"a/plugin.cue", inCUE, "1.0.0", "1.0.1"},
		"BOM and CRLF":  {"a/plugin.cue", "\ufeff" + strings.ReplaceAll(inCUE, "\n", "\r\n"), "1.0.0", "1.0.1"},
		"CUE on a line": {"a/plugin.cue", `description: "Ünï", version: "NEW", id: "a", apiVersion: "openclaw.plugin/v1"`, "1.0.9", "1.0.10"},
		"JSON":          {"a/plugin.json", "\ufeff" + json, "1.0.0", "1.0.1"},
		"a prerelease":  {"a/plugin.cue", inCUE, "2.0.0-rc.9", "2.0.0-rc.10"},
	} {
		t.Run(name, func(t *testing.T) {
			commit(t, files{c.file: strings.Replace(c.text, "NEW", c.from, 1), "b/plugin.cue": cue("b", "1.0.0", "")})
			files{"a/main.go": "package main\n"}.write(t)
			before, _ := os.Stat(c.file)
			report, notes := fixed(t, "HEAD")
			got, _ := os.ReadFile(c.file)
			after, _ := os.Stat(c.file)
			if string(got) != strings.Replace(c.text, "NEW", c.to, 1) || !report.OK() || before.Mode() != after.Mode() ||
				notes != c.file+": version "+c.from+" is now "+c.to+"\n" {
				t.Errorf("got %q\n%s%v", got, notes, report.Findings)
			}
			if _, notes := fixed(t, "HEAD"); notes != "" {
				t.Errorf("a second fix: %s", notes)
			}
		})
	}
}

func TestFixLeavesAVersionAloneThatOneEditCannotChange(t *testing.T) {
	for name, text := range map[string]string{
		"computed": cue("a", `1.0.\(0)`, `license: "1.0.0"`),
		"repeated": cue("a", "1.0.0", `version: "1.0.0"`),
		"bounded":  cue("a", "1.0.0", `version: =~"\\.0$"`),
	} {
		t.Run(name, func(t *testing.T) {
			commit(t, files{"a/plugin.cue": text})
			files{"a/main.go": "package main\n"}.write(t)
			report, notes := fixed(t, "HEAD")
			got, _ := os.ReadFile("a/plugin.cue")
			if string(got) != text || report.OK() || !strings.Contains(notes, "set version 1.0.1 yourself") {
				t.Errorf("got %q, %s", got, notes)
			}
		})
	}
}
