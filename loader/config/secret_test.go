package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestSecretIsReadFromTheHomeAndMasked(t *testing.T) {
	c := withSettings(t, `{url: "https://u:${secret:github/pw}@a.example"}`)
	_, err := c.PluginConfig("github", github())
	if err == nil || !strings.Contains(err.Error(), "openclaw config set plugins.entries.github.config.url -") {
		t.Errorf("a missing secret gave %v", err)
	}
	file := filepath.Join(c.Home, "secrets", "github", "pw")
	before := c.Fingerprint("github")
	writeFile(t, file, "\ufeffhunter2\r\n")
	got, err := c.PluginConfig("github", github())
	same(t, "error", err, nil)
	same(t, "config", string(got.Operator), `{"url":"https://u:hunter2@a.example"}`)
	same(t, "secrets", got.Secrets, []string{"hunter2"})
	same(t, "files", got.Files, []string{file})
	same(t, "files of the config", c.SecretFiles(), []string{file})
	same(t, "fingerprint changed", c.Fingerprint("github") != before, true)

	value, err := Template("${secret:github/pw}").expand(c.Trial(t.TempDir()))
	same(t, "in a trial", fmt.Sprint(value, err), "hunter2<nil>")
}

func TestSecretNeverLiesOutsideItsFolder(t *testing.T) {
	c := load(t, "gateway: {token: '${secret:link}'}")
	outside := filepath.Join(c.Home, "outside")
	writeFile(t, outside, "hunter2")
	writeFile(t, filepath.Join(c.SecretsDir(""), "a", "b"), "inside")
	for _, name := range []string{"../outside", "a/../../outside", outside, `..\outside`, "~/x", "C:x", ".", "", "a//b", "${HOME}"} {
		if value, err := Template("${secret:" + name + "}").expand(c); !errors.Is(err, errBadSecretName) {
			t.Errorf("%q gave %q, %v", name, value, err)
		}
	}
	if err := os.Symlink(filepath.Join("..", "outside"), filepath.Join(c.SecretsDir(""), "link")); err != nil {
		t.Skip(err)
	}
	if value, err := c.Gateway.Token.expand(c); err == nil {
		t.Errorf("read %q through a link", value)
	}
	err := c.SetSecret(t.Context(), []string{"gateway", "token"}, "new", nil)
	if now, _ := os.ReadFile(outside); err == nil || string(now) != "hunter2" {
		t.Errorf("wrote %q through a link: %v", now, err)
	}
}

func TestRefusedValueLeavesTheSecretAsItWas(t *testing.T) {
	c := withSettings(t, `{port: "${secret:port}"}`)
	path := EntryPath("github", "config", "port")
	same(t, "first value", c.SetSecret(t.Context(), path, "1", github()), nil)
	if err := c.SetSecret(t.Context(), path, "hunter2", github()); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a wrong value gave %v", err)
	}
	got, _ := c.PluginConfig("github", github())
	same(t, "config", string(got.Operator), `{"port":1}`)
}

func TestFilePathMayHoldVariables(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "dsn"), "hunter2\n")
	c := withSettings(t, `{githubToken: "<${file:${CREDENTIALS_DIRECTORY}/dsn}>"}`)
	t.Setenv("CREDENTIALS_DIRECTORY", dir)
	got, err := c.PluginConfig("github", github())
	same(t, "error", err, nil)
	same(t, "config", string(got.Operator), `{"githubToken":"<hunter2>"}`)
	same(t, "files of the config", c.SecretFiles(), []string{filepath.Join(dir, "dsn")})

	for template, want := range map[Template]string{
		"${file:${NOT_SET}/dsn}": "NOT_SET is not set", "${file:${HOME}": "must open", "${file:${secret:a}/b}": "must open",
	} {
		if _, err := template.expand(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", template, err)
		}
	}
}
