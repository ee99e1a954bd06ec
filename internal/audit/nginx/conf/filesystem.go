package conf

import "github.com/crawlbrake/crawlbrake/internal/audit/sim/source"

// FileSystem returns where the configuration was read from.
func (c *Config) FileSystem() source.FileSystem { return c.options.fileSystem() }

func (c *Config) exists(path string) bool {
	_, err := c.FileSystem().Stat(path)
	return err == nil
}

// isRegular is false for a folder, a socket and a dangling link.
func (c *Config) isRegular(path string) bool {
	info, err := c.FileSystem().Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (c *Config) resolve(path string) string { return c.FileSystem().Resolve(path) }
