package review

import (
	"os"
	"strings"
	"testing"
)

// rulesOf lists the findings of a review against HEAD that concern a policy, as "FILE RULE".
func rulesOf(t *testing.T, policyFile string) string {
	t.Helper()
	return rulesSince(t, "HEAD", policyFile)
}

func rulesSince(t *testing.T, base, policyFile string) string {
	t.Helper()
	o := options(t)
	o.PolicyFile, o.Offline = policyFile, true
	report, err := Since(t.Context(), base, nil, o)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, d := range report.Findings {
		if strings.HasPrefix(d.Rule, "policy") {
			found = append(found, d.File+" "+d.Rule)
		}
	}
	return strings.Join(found, ", ")
}

func TestAChangeIsJudgedByThePolicyOfItsBase(t *testing.T) {
	for file, flag := range map[string]string{"ops/policy.yaml": "ops/policy.yaml", "openclaw.yaml": ""} {
		t.Run(file, func(t *testing.T) {
			commit(t, files{file: "policy: {network: [a.example]}", "p/plugin.cue": cue("p", "1.0.0", "")})
			files{"p/plugin.cue": cue("p", "2.0.0", `permissions: network: ["a.example"]`)}.write(t)
			if got := rulesOf(t, flag); got != "" {
				t.Errorf("within the policy: %s", got)
			}
			files{file: "policy: {network: ['*']}", "p/plugin.cue": cue("p", "2.0.0", `permissions: network: ["b.example"]`)}.write(t)
			if got, want := rulesOf(t, flag), file+" policy-loosened, p/plugin.cue policy"; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			if err := os.Remove(file); err != nil {
				t.Fatal(err)
			}
			if got := rulesOf(t, flag); !strings.HasSuffix(got, "policy-loosened, p/plugin.cue policy") {
				t.Errorf("without the file: %s", got)
			}
		})
	}
}

func TestAnOldBranchIsJudgedByThePolicyThatItsBaseHasNow(t *testing.T) {
	commit(t, files{"openclaw.yaml": "version: 1", "p/plugin.cue": cue("p", "1.0.0", "")})
	git(t, "checkout", "-qb", "target")
	files{"openclaw.yaml": "policy: {network: [a.example]}"}.write(t)
	git(t, "commit", "-qam", "Add a policy")
	git(t, "checkout", "-q", "HEAD~")
	files{
		"p/plugin.cue":  cue("p", "2.0.0", `permissions: network: ["b.example"]`),
		"openclaw.yaml": "plugins: {entries: {p: {source: a.example/p, sandbox: false}}}",
	}.write(t)
	for _, flag := range []string{"", "openclaw.yaml"} {
		if got, want := rulesSince(t, "target", flag), "openclaw.yaml policy, p/plugin.cue policy"; got != want {
			t.Errorf("with --policy %q: got %s, want %s", flag, got, want)
		}
	}
}

func TestAConfigAndLockAreJudgedByTheirOldPolicy(t *testing.T) {
	const policy = "policy: {network: [a.example], sources: [a.example/*]}\n"
	entry := func(settings string) string {
		return "plugins: {entries: {p: {source: a.example/p, " + settings + "}}}"
	}
	locked := func(network string) string {
		return `{"version": 1, "plugins": {"p": {"source": "a.example/p", "version": "1.0.0", "digest": "sha256:` +
			strings.Repeat("0", 64) + `", "grants": {"network": ["${config.url}"` + network + `]}}}}`
	}
	commit(t, files{"openclaw.yaml": policy + entry(""), "openclaw.lock": locked("")})
	for _, c := range []struct{ config, lock, want string }{
		{policy + entry("config: {url: 'https://a.example'}"), locked(`, "a.example:443"`), ""},
		{policy + entry("config: {url: 'https://b.example'}"), locked(""), "openclaw.yaml policy"},
		{policy + entry("sandbox: false"), locked(""), "openclaw.yaml policy"},
		{policy + "plugins: {entries: {p: {source: b.example/p}}}", locked(""), "openclaw.yaml policy"},
		{policy + entry(""), locked(`, "b.example:443"`), "openclaw.lock policy"},
		{"policy: {network: [], sources: []}\n" + entry(""), locked(""), ""},
		{"policy: {network: [a.example, b.example], sources: [a.example/*]}\n" + entry(""), locked(`, "b.example:443"`),
			"openclaw.yaml policy-loosened, openclaw.lock policy"},
	} {
		files{"openclaw.yaml": c.config, "openclaw.lock": c.lock}.write(t)
		if got := rulesOf(t, ""); got != c.want {
			t.Errorf("%s\n%s\ngot %q, want %q", c.config, c.lock, got, c.want)
		}
	}
}
