package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
)

// secretActions spill the token in the ways that plugins do by accident.
var secretActions = map[string]action{
	"log-token": silent(func(string) error {
		api.Logger.Warn("slog "+token(), "token", token(), token(), "as a key", "config", api.Config)
		log.Printf("quoted %q url %s", token(), url.QueryEscape(token()))
		fmt.Println("basic", base64.StdEncoding.EncodeToString([]byte("me:"+token())))
		for _, b := range []byte("bytewise " + token()) {
			os.Stderr.Write([]byte{b})
		}
		return nil
	}),
	"return-token":  func(string) (string, error) { return "returned " + token(), nil },
	"return-config": func(string) (string, error) { return string(api.Config), nil },
	"fail-token":    silent(func(string) error { return errors.New("failed " + token()) }),
	"panic-token":   silent(func(string) error { panic("panicked " + token()) }),
	"crash-token": silent(func(string) error {
		go panic("crashed " + token())
		select {}
	}),
}

func token() string {
	var config struct{ Token string }
	_ = api.Config.Decode(&config)
	return config.Token
}
