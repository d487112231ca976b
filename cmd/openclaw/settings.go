package main

import "github.com/openclaw-go/openclaw/loader/config"

func (a *app) configOptions() config.Options {
	return config.Options{Home: a.home, File: a.configFile, Flags: a.settingFlags}
}

// loadConfig reads the config that the global flags name, and refuses one with mistakes.
func (a *app) loadConfig() (*config.Config, error) {
	cfg, err := config.Load(a.configOptions())
	if err != nil {
		return nil, err
	}
	return cfg, nil
}

// loadConfigToRepair is loadConfig for the commands that mend a config: it shows the mistakes and goes on.
func (a *app) loadConfigToRepair() (*config.Config, error) {
	cfg, err := config.Load(a.configOptions())
	if cfg != nil && err != nil {
		a.notef("%v", err)
		return cfg, nil
	}
	return cfg, err
}
