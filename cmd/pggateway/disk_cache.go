package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pggateway/pggateway/internal/base/storage"
)

// defaultCacheDir returns "" if the user has no cache folder.
func defaultCacheDir() string {
	// On macOS, os.UserCacheDir ignores the variable.
	folder := os.Getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(folder) {
		folder, _ = os.UserCacheDir()
	}
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, "pggateway")
}

// diskCache returns nil if there is to be none. A folder that was asked for must be usable. If the default one is not, as on a
// read-only file system, every read goes to the object store.
func (c *config) diskCache() (_ *storage.Disk, err error) {
	size := int64(storage.DefaultDiskSize)
	if c.cacheSize != "" {
		if size, err = parseSize(c.cacheSize); err != nil {
			return nil, fmt.Errorf("--cache-size: %w", err)
		}
	}
	folder := cmp.Or(c.cacheDir, defaultCacheDir())
	if size == 0 || folder == "" {
		return nil, nil
	}
	disk := storage.NewDisk(folder, size)
	if c.cacheDir != "" {
		if err := disk.Prepare(); err != nil {
			return nil, fmt.Errorf("--cache-dir: %w", err)
		}
	}
	return disk, nil
}
