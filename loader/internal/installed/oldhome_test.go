package installed

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/openclaw-go/openclaw/loader/config"
)

// The command's tests say what this home is, and check what the commands show of it.
func TestHomeOfFirstReleaseKeepsItsReleasesSettingsAndState(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../../cmd/openclaw/testdata/home-v1")))
	set, err := Load(config.Options{Home: dir})
	must(t, err)
	previous, err := Verify(set.Config, "hello", *set.Plugin("hello").Locked.Previous)
	must(t, err)
	if previous.Manifest.Version != "1.0.0" {
		t.Errorf("the release to roll back to is %s", previous.Manifest.Version)
	}

	mirror := set.Plugin("mirror")
	manifest, err := mirror.Manifest()
	must(t, err)
	settings, err := set.Config.PluginConfig("mirror", manifest)
	must(t, err)
	if got := string(settings.Operator); got != `{"githubToken":"not-a-real-token","pageSize":50}` {
		t.Errorf("the settings are %s", got)
	}
	_, err = os.Stat(filepath.Join(mirror.StateDir(), "state", "note.txt"))
	must(t, err)
}
