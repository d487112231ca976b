package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry/signature"
)

func (a *app) newKeyPassword() ([]byte, error) {
	if password, set := os.LookupEnv(passwordVariable); set || !isTerminal(a.stdin) {
		return []byte(password), nil
	}
	password, err := a.askSecret("Password for the key (empty for none): ")
	if err != nil || len(password) == 0 {
		return nil, err
	}
	again, err := a.askSecret("The same again: ")
	if err == nil && !bytes.Equal(password, again) {
		err = errors.New("the passwords differ; no key was made")
	}
	return password, err
}

func (a *app) keygenCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:   "keygen [NAME]",
		Short: "Make a signing key",
		Long: `Make the home's signing key, which publish uses by default, or show it if it exists.

With NAME, write a new pair to NAME.key and NAME.pub, in cosign's format. Its password is asked for on a
terminal, or taken from $` + passwordVariable + `. An existing key is never replaced.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var prefix string
			if len(args) == 1 {
				prefix = strings.TrimSuffix(args[0], ".key")
				err = a.makeKeyPair(prefix)
			} else {
				prefix, err = a.makeHomeKey(cmd)
			}
			if err != nil {
				return err
			}
			public, err := signature.ReadPublicKey(prefix + ".pub")
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string]string{"privateKey": prefix + ".key", "publicKey": prefix + ".pub", "fingerprint": public.Fingerprint()})
			}
			a.printf("private key  %s.key\npublic key   %[1]s.pub\nfingerprint  %s", prefix, public.Fingerprint())
			return nil
		},
	})
}

func (a *app) makeKeyPair(prefix string) error {
	password, err := a.newKeyPassword()
	if err != nil {
		return err
	}
	if err = signature.CreateKeyPair(prefix, password); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w; a key is never replaced, so choose another name", err)
	}
	return err
}

func (a *app) makeHomeKey(cmd *cobra.Command) (prefix string, err error) {
	paths, err := config.Locate(a.configOptions())
	if err != nil {
		return "", err
	}
	made, err := signature.EnsureHomeKey(cmd.Context(), paths.Home)
	if err == nil && !made {
		a.notef("the home has a key already; 'openclaw keygen NAME' makes another")
	}
	return signature.HomeKeyPrefix(paths.Home), err
}
