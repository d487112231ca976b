package config

// Reload reads the same file into a new Config.
func (c *Config) Reload() (*Config, error) { return Load(Options{Home: c.Home, File: c.File}) }
