package wiring

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"tidings/model"
)

// CreateWhole makes a file that only its owner can read, and that gets its name once it is whole and
// on disk. It refuses a name that is taken, so a slip replaces neither the last good copy nor a database.
func CreateWhole(path string, fill func(file *os.File) error) error {
	if _, err := os.Lstat(path); err == nil {
		return model.Errorf(model.Conflict, "file_exists", "%s exists already: remove it, or choose another name", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return fmt.Errorf("create %s: %w", path, err)
	}
	if err = errors.Join(fill(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
