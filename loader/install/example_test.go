package install_test

import (
	"context"
	"fmt"
	"log"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/install"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// A program installs a plugin under a policy of its own: nothing that asks for the network, and nothing unconfined.
func Example() {
	installer := install.Installer{
		Config: config.Options{Home: "/var/lib/agent"},
		Ask: func(_ context.Context, c *install.Change, question install.Permit) (bool, error) {
			return question == install.Grants && len(c.Manifest.Permissions.Network) == 0, nil
		},
	}
	changes, err := installer.Install(context.Background(), "ghcr.io/acme/plugins/notes:^1")
	if err != nil {
		log.Fatal(diag.Text(err.Error()))
	}
	for _, c := range changes {
		fmt.Println(c.Action, c.ID, c.New.Version, lock.Fingerprint(c.New.Signer))
	}
}
