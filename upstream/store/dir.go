package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

const (
	lockFile = "lock"
	keyFile  = "secret_key"
)

// lockDir makes the data directory and takes it for this process. The system
// frees it when the process ends, however it ends.
func lockDir(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make data_dir: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o600))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock data_dir %s: %w", dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("data_dir %s is in use by another vocerod; stop it, or set another data_dir", dir)
	}
	return lock, nil
}

// SecretKey returns the key that is kept in dir, generating it the first time.
// Call it before [OpenSQLite].
func SecretKey(dir string) (messages.Secret, error) {
	lock, err := lockDir(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(dir, keyFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(rand.Text() + rand.Text() + "\n")
		err = writeWhole(path, text)
	}
	if err != nil {
		return "", fmt.Errorf("keep a secret key in data_dir: %w", err)
	}
	key := strings.TrimSpace(string(text))
	if len(key) < config.MinSecretKey {
		return "", fmt.Errorf("%s holds fewer than %d characters; restore it, or set secret_key", path, config.MinSecretKey)
	}
	return messages.Secret(key), nil
}

// writeWhole writes a private file that no crash can leave half written.
func writeWhole(path string, data []byte) error {
	draft, err := os.OpenFile(path+".new", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// syncDir puts the names in a directory on disk, on the systems that can.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}
