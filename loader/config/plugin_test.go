package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

func github() *schema.Manifest {
	return &schema.Manifest{
		ID: "github",
		ConfigSchema: []byte(`{"type": "object", "additionalProperties": false, "properties": {
			"githubToken": {"type": "string"}, "port": {"type": "integer", "default": 443}, "draft": {"type": "boolean"},
			"dir": {"type": "string"}, "url": {"type": "string", "format": "uri"}, "ids": {"type": "array", "items": {"type": "string"}},
			"accounts": {"additionalProperties": {"type": "object", "properties": {"password": {"type": "string"}}}},
			"free": {}}}`),
		Secrets:     []string{"githubToken", "accounts.*.password"},
		Permissions: schema.Permissions{Files: []schema.FileGrant{{Path: "${config.dir}", Access: schema.AccessRead}}},
	}
}

func withSettings(t *testing.T, settings string) *Config {
	t.Helper()
	return load(t, "plugins:\n  entries:\n    github:\n      config: "+settings+"\n")
}

func TestSettingsAreTypedByTheSchema(t *testing.T) {
	t.Setenv("PORT", "8443")
	t.Setenv("TOKEN", "${NOT_EXPANDED}")
	for settings, want := range map[string]string{
		``:                                  `{}`,
		`{githubToken: 1.10}`:               `{"githubToken":"1.10"}`,
		`{githubToken: no}`:                 `{"githubToken":"no"}`,
		`{githubToken: 2026-01-02}`:         `{"githubToken":"2026-01-02"}`,
		`{githubToken: }`:                   `{}`,
		`{githubToken: "a $${b} ${TOKEN}"}`: `{"githubToken":"a ${b} ${NOT_EXPANDED}"}`,
		`{port: "${PORT}", draft: Yes}`:     `{"draft":true,"port":8443}`,
		`{port: 8_443}`:                     `{"port":8443}`,
		`{ids: [007, 12345678901234567890123, true]}`: `{"ids":["007","12345678901234567890123","true"]}`,
		`{ids: 42}`:                             `{"ids":["42"]}`,
		`{accounts: {Me@Work.com: {}, Home: }}`: `{"accounts":{"Home":{},"Me@Work.com":{}}}`,
		`{free: [1.5, "2", "${PORT}", True, no, null, 007]}`: `{"free":[1.5,"2","8443",true,"no",null,"007"]}`,
	} {
		got, err := withSettings(t, settings).PluginConfig("github", github())
		if err != nil || string(got.Operator) != want {
			t.Errorf("%s gave %s, %v; want %s", settings, got.Operator, err, want)
		}
	}
}

func TestResolvedHasDefaultsPathsAndSecrets(t *testing.T) {
	t.Setenv("TOKEN", "part")
	c := withSettings(t, `{githubToken: "Bearer ${TOKEN}", dir: out, accounts: {a: {password: "${file:pw}"}, b: {password: 1234}}}`)
	file := filepath.Join(c.Home, "pw")
	if err := os.WriteFile(file, []byte("\ufefffrom file\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := c.PluginConfig("github", github())
	if err != nil {
		t.Fatal(err)
	}
	same(t, "secrets", got.Secrets, []string{"1234", "Bearer part", "from file", "part"})
	same(t, "files", got.Files, []string{file})
	same(t, "files of the config", c.SecretFiles(), []string{file})
	effective, _ := jsoncheck.Decode(got.Effective)
	same(t, "dir", effective.(map[string]any)["dir"], any(filepath.Join(c.Home, "out")))
	if strings.Contains(string(got.Operator), `"port"`) || !strings.Contains(string(got.Effective), `"port":443`) {
		t.Errorf("operator %s, effective %s", got.Operator, got.Effective)
	}
}

func TestBadSettingsNameTheKeyAndNeverTheValue(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	for settings, want := range map[string]string{
		`{githubtoken: hunter2}`:       `:4:16: plugins.entries.github.config.githubtoken: unknown key; did you mean "githubToken"?`,
		`{port: "${SECRET}"}`:          "config.port: must be an integer",
		`{url: hunter2}`:               "config.url: must be a valid uri",
		`{ids: "hunter2, b"}`:          "config.ids: must be an array",
		`{port: "${NOT_SET}"}`:         "config.port: the environment variable NOT_SET is not set",
		`{githubToken: "${file:no}"}`:  "config.githubToken: open ",
		`{githubToken: "a${hunter2-"}`: "write $${",
		`hunter2`:                      "config must be a mapping",
	} {
		_, err := withSettings(t, settings).PluginConfig("github", github())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s gave %v, want one line with %s", settings, err, want)
		}
	}
}

func TestFingerprintFollowsMeaning(t *testing.T) {
	t.Setenv("TOKEN", "one")
	c := withSettings(t, `{port: 1, githubToken: "${TOKEN}"}`)
	before := c.Fingerprint("github")
	same(t, "reformatted", withSettings(t, "\n        githubToken: ${TOKEN} # mine\n        port: 1").Fingerprint("github"), before)
	if withSettings(t, `{port: 2, githubToken: "${TOKEN}"}`).Fingerprint("github") == before {
		t.Error("a changed value was missed")
	}
	if t.Setenv("TOKEN", "two"); c.Fingerprint("github") == before {
		t.Error("a changed variable was missed")
	}
}

func TestGetHidesWhatIsOrMayBeASecret(t *testing.T) {
	c, _ := tryLoad(t, `
gateway: {token: hunter2, tokn: hunter2}
agents: {main: {model: {url: u, apiKey: "${KEY}"}}}
plugins:
  entries:
    absent: {config: {anything: hunter2}}
    github:
      version: 1.10
      githubToken: hunter2
      config:
        githubToken: &t hunter2
        githubtoken: hunter2
        url: *t
        accounts: {a: {password: hunter2, pasword: hunter2, user: ada}, b: hunter2}
`)
	manifests := func(id string) *schema.Manifest { return map[string]*schema.Manifest{"github": github()}[id] }
	get := func(key string) string {
		path, _ := ParseKey(key)
		value, _ := c.Get(path, manifests)
		return string(jsoncheck.Encode(value))
	}
	for _, key := range []string{"gateway", "gateway.token", "plugins", "plugins.entries.github.config.url"} {
		if got := get(key); strings.Contains(got, "hunter2") || !strings.Contains(got, hidden) {
			t.Errorf("%s is %s", key, got)
		}
	}
	same(t, "reference", get("agents.main.model.apiKey"), `"${KEY}"`)
	same(t, "plain setting", get("plugins.entries.github.config.accounts.a.user"), `"ada"`)
	same(t, "version", get("plugins.entries.github.version"), `"1.10"`)
	same(t, "default", get("plugins.entries.github.config.port"), `443`)
}
