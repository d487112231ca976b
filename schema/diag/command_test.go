package diag

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestShellLineSurvivesAShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	word := rapid.StringOf(rapid.RuneFrom([]rune("a1 '\"\\$*?~^<>|&;#(){}[]!`=é\t")))
	words := rapid.SliceOfN(word, 500, 500).Example(1)
	out, err := exec.Command("/bin/sh", "-c", ShellLine(append([]string{"printf", `%s\n`}, words...)...)).Output()
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n"); !slices.Equal(got, words) {
		t.Errorf("got  %q\nwant %q", got, words)
	}
}

func TestWindowsQuotesSuitCmdAndPowerShell(t *testing.T) {
	for word, want := range map[string]string{
		`C:\team\team.yaml`:     `C:\team\team.yaml`,
		`C:\Users\Ada L\a.yaml`: `"C:\Users\Ada L\a.yaml"`,
		`C:\My Plugins\`:        `"C:\My Plugins\\"`,
		`hello:^1.2`:            `"hello:^1.2"`,
		`hello@sha256:ab`:       `hello@sha256:ab`,
		`@args.json`:            `"@args.json"`,
		`a,b`:                   `"a,b"`,
		`it's`:                  `"it's"`,
		``:                      `""`,
		`it's ${X}`:             `'it''s ${X}'`,
	} {
		if got := quoteWindows(word); got != want {
			t.Errorf("%s is quoted as %s, want %s", word, got, want)
		}
	}
}
