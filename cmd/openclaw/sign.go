package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/publish"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// passwordVariable is cosign's, since the keys are.
const passwordVariable = "COSIGN_PASSWORD"

func keyFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "key", "", "private key `file`, or env://VARIABLE; $"+passwordVariable+" opens an encrypted one (default: the home's key)")
	// An unset shell variable must not quietly mean another key.
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("key") && *name == "" {
			return errors.New("--key is empty")
		}
		return nil
	}
}

func (a *app) signingKeys(home, name string) *publish.Keys {
	return &publish.Keys{Name: name, Home: home, Notef: a.notef, Password: func() ([]byte, error) {
		if password, set := os.LookupEnv(passwordVariable); set {
			return []byte(password), nil
		}
		if !isTerminal(a.stdin) {
			return nil, errors.New("the key is encrypted; set " + passwordVariable + " to its password")
		}
		return a.askSecret("Password of the signing key: ")
	}}
}

// rotationFlags pick the existing releases that a new key signs.
type rotationFlags struct {
	yes         bool
	except      []string
	previousKey string
}

func (f *rotationFlags) register(cmd *cobra.Command, with string) {
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "with "+with+", sign the listed releases without asking")
	cmd.Flags().StringSliceVar(&f.except, "except", nil, "with "+with+", leave out `[ID:]VERSION,...`")
	cmd.Flags().StringVar(&f.previousKey, "previous-key", "",
		"with "+with+", the public key `file` whose releases to sign (default: yours, else the one that signed most)")
}

func (f rotationFlags) picksReleases() bool { return len(f.except) > 0 || f.previousKey != "" }

func (a *app) rotation(ctx context.Context, cfg *config.Config, f rotationFlags) (publish.Rotation, error) {
	r := publish.Rotation{Except: f.except, OnlyPrevious: f.previousKey != ""}
	r.Confirm = func(list, question string) error {
		if a.notef("%s", list); f.yes {
			return nil
		}
		if !isTerminal(a.stdin) {
			return errors.New("nothing was signed; check the list, and pass --yes to sign it")
		}
		if !a.confirm(ctx, bufio.NewReader(a.stdin), question) {
			return errors.New("it was declined, so nothing was signed")
		}
		return nil
	}
	if r.OnlyPrevious {
		key, err := signature.ReadPublicKey(f.previousKey)
		r.Previous = func(*registry.Repository) []signature.PublicKey { return []signature.PublicKey{key} }
		return r, err
	}
	r.Previous = func(in *registry.Repository) []signature.PublicKey {
		own, _ := signature.HomePublicKey(cfg.Home)
		return append(cfg.TrustFor(in.Reference()).Keys, own)
	}
	return r, nil
}

func (a *app) signCommand() *cobra.Command {
	var keyName, remove string
	var all bool
	var rotation rotationFlags
	cmd := &cobra.Command{
		Use:   "sign REF",
		Short: "Sign published releases, or remove a key's signatures",
		Example: `  openclaw sign ghcr.io/acme/plugins/hello:1.2.0 --key ./security-team.key
  openclaw sign ghcr.io/acme/plugins/hello --all --key new.key
  openclaw sign ghcr.io/acme/plugins/hello --remove old.pub`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ref, err := referenceArg(args[0])
			removes := cmd.Flags().Changed("remove")
			switch {
			case err != nil:
				return err
			case removes && (keyName != "" || rotation.picksReleases()):
				return usagef("--remove signs nothing; sign with the new key first, in a command of its own")
			case all && (ref.Version != "" || ref.Digest != ""):
				return usagef("--all takes a repository without a version: %s", ref.Repository())
			case !all && rotation.picksReleases():
				return usagef("--except and --previous-key go with --all")
			}
			return a.withRegistry(func(cfg *config.Config, client *registry.Client) error {
				repository, err := client.Destination(ref)
				if err != nil {
					return err
				}
				p := &publish.Publisher{Client: client, Keys: a.signingKeys(cfg.Home, keyName), Notef: a.notef}
				switch {
				case removes:
					return a.removeSignatures(cmd.Context(), repository, ref, remove)
				case !all:
					return a.sign(cmd.Context(), repository, p.Keys, ref)
				}
				if p.Rotation, err = a.rotation(cmd.Context(), cfg, rotation); err != nil {
					return err
				}
				return a.signAll(cmd.Context(), repository, p)
			})
		},
	}
	keyFlag(cmd, &keyName)
	cmd.Flags().BoolVar(&all, "all", false, "sign each release that the previous key signed, unless it is withdrawn")
	rotation.register(cmd, "--all")
	cmd.Flags().StringVar(&remove, "remove", "",
		"take the signatures of this public key `file` off every release, or the one that REF names")
	return a.jsonFlag(cmd)
}

func (a *app) signAll(ctx context.Context, repository *registry.Repository, p *publish.Publisher) error {
	signed, err := p.SignAll(ctx, repository)
	if a.json && signed != nil {
		return cmp.Or(a.printJSON(signed), err)
	}
	for _, placed := range signed {
		a.printf("signed %s with key %s", placed, placed.Signer)
	}
	if len(signed) == 0 && err == nil {
		a.notef("no release of %s is left to sign", repository)
	}
	return err
}

func (a *app) removeSignatures(
	ctx context.Context, repository *registry.Repository, ref registry.Reference, keyFile string,
) error {
	key, err := signature.ReadPublicKey(keyFile)
	if err != nil {
		return err
	}
	done, err := publish.RemoveSignatures(ctx, repository, ref, key)
	for _, unsigned := range done {
		if !a.json {
			a.printf("removed the signature of key %s from %s", key.Fingerprint(), unsigned)
		}
		if unsigned.SignaturesLeft == 0 {
			a.notef("warning: %s is now unsigned", unsigned)
		}
	}
	if len(done) > 0 {
		a.notef("a lock that pins this key will need `%s`, with a trust rule for the new key or --allow-signer-change",
			diag.Command("install"))
	} else if err == nil {
		a.notef("key %s has signed nothing in %s", key.Fingerprint(), ref)
	}
	if a.json && done != nil {
		return cmp.Or(a.printJSON(done), err)
	}
	return err
}

func (a *app) sign(
	ctx context.Context, repository *registry.Repository, keys *publish.Keys, ref registry.Reference,
) error {
	release, err := repository.Fetch(ctx, ref)
	if err != nil {
		return err
	}
	key, err := keys.For(ctx, repository)
	if err != nil {
		return err
	}
	if err := repository.Sign(ctx, release, key); err != nil {
		return err
	}
	signed := publish.Place(repository, release)
	if signed.Signer = key.Public().Fingerprint(); a.json {
		return a.printJSON(signed)
	}
	a.printf("signed %s with key %s", signed, signed.Signer)
	return nil
}
