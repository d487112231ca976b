package installed

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/record"
	"github.com/openclaw-go/openclaw/loader/lock"
)

// On a machine with no sandbox, the user's yes to running a plugin unconfined is an empty file in the home,
// named for the plugin and its signer. In the config it would switch the sandbox off for all who share that.

// UnconfinedDir holds the yeses that were given for a plugin.
func UnconfinedDir(cfg *config.Config, id string) string {
	return filepath.Join(cfg.Home, "unconfined", id)
}

func unconfinedFile(cfg *config.Config, id string, r *lock.Release) string {
	publisher := cmp.Or(r.Signer, "unsigned:"+cfg.Resolver().Name(r.Repository()))
	return filepath.Join(UnconfinedDir(cfg, id), record.Name(r.PluginID(id)+"\n"+publisher))
}

// UnconfinedAccepted reports whether this home has the yes for a plugin from r's signer or, if r is unsigned, its source.
func UnconfinedAccepted(cfg *config.Config, id string, r *lock.Release) bool {
	_, err := os.Stat(unconfinedFile(cfg, id, r))
	return err == nil
}

// AcceptUnconfined records that yes.
func AcceptUnconfined(cfg *config.Config, id string, r *lock.Release) error {
	if err := os.MkdirAll(UnconfinedDir(cfg, id), 0o755); err != nil {
		return err
	}
	return os.WriteFile(unconfinedFile(cfg, id, r), nil, 0o644)
}
