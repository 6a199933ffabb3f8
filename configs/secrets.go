package configs

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// EnsureSecrets makes sure that JWTSecret and ServiceKey are set. On SQLite, one that was not given
// is read from its file in DataDir, jwt-secret or service-key, which is generated the first time.
// On MySQL both must be given, since processes on several machines have to agree on them.
func (c *Config) EnsureSecrets() error {
	var p problems
	for _, secret := range []struct {
		key    string
		values *[]string
	}{{"jwt_secret", &c.JWTSecret}, {"service_key", &c.ServiceKey}} {
		if len(*secret.values) > 0 {
			continue
		}
		p.require(c.MySQLDSN == "", secret.key, "required with MySQL: make one with `openssl rand -hex 32`")
		if c.MySQLDSN != "" {
			continue
		}
		values, err := storedSecret(filepath.Join(c.DataDir, flagName(secret.key)))
		if err != nil {
			return fmt.Errorf("%s: %w", secret.key, err)
		}
		*secret.values = values
	}
	return errors.Join(p...)
}

func storedSecret(path string) ([]string, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := generateSecret(path); err != nil {
			return nil, err
		}
	}
	raw, err := readSmallFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	values := splitList(strings.ReplaceAll(string(text), "\n", ",")) // One a line will do too.
	if err != nil || len(values) == 0 || !validSecrets(values) {
		return nil, fmt.Errorf("%s: %s; delete the file to have one generated", path, secretsRule)
	}
	return values, nil
}

// generateSecret writes the secret under another name and then links it into place. A link never
// replaces a file, so processes that start together all read the same, complete secret.
func generateSecret(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".secret-*") // Mode 0600.
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())

	_, err = fmt.Fprintln(draft, rand.Text()+rand.Text()) // 260 random bits.
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
