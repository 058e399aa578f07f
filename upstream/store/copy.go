package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/vocerod/vocerod/messages"
)

// tables hold all that is stored, apart from the schema's version and the key check.
var tables = []string{"conversations", "journal", "responses", "approvals"}

// Backup copies the SQLite store in dir, as of one moment, to a new directory
// that can serve as a data_dir. The store may be in use.
func Backup(ctx context.Context, dir, to string) error {
	path, err := existingDatabase(dir)
	if err != nil {
		return err
	}
	to = filepath.Clean(to)
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s exists; name a new directory", to)
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	// Half a backup must not pass for one, even after a crash.
	draft, err := os.MkdirTemp(filepath.Dir(to), filepath.Base(to)+".partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := copyKey(dir, draft); err != nil {
		return err
	}
	if err := copyDatabase(ctx, path, filepath.Join(draft, databaseFile)); err != nil {
		return fmt.Errorf("copy %s: %w", path, err)
	}
	syncDir(draft)
	defer syncDir(filepath.Dir(to))
	return os.Rename(draft, to)
}

func copyKey(dir, to string) error {
	key, err := os.ReadFile(filepath.Join(dir, keyFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it is in the config
	}
	if err != nil {
		return err
	}
	return writeWhole(filepath.Join(to, keyFile), key)
}

func copyDatabase(ctx context.Context, path, to string) error {
	db, err := openPool(path, "_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)", 1)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := os.WriteFile(to, nil, 0o600); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `VACUUM INTO $1`, to)
	return err
}

// Move copies the SQLite store in dir, which must not be in use, into an empty
// PostgreSQL store: all of it or none. It returns how many rows each table had.
func Move(ctx context.Context, dir string, url, key messages.Secret) (map[string]int64, error) {
	if _, err := existingDatabase(dir); err != nil {
		return nil, err
	}
	from, err := OpenSQLite(ctx, dir, key)
	if errors.Is(err, errWrongKey) {
		return nil, fmt.Errorf("%w; a generated key is in %s", err, filepath.Join(dir, keyFile))
	}
	if err != nil {
		return nil, err
	}
	defer from.Close()
	to, err := OpenPostgres(ctx, url, key)
	if err != nil {
		return nil, err
	}
	defer to.Close()

	moved := map[string]int64{}
	return moved, pgx.BeginFunc(ctx, to.(*sqlStore).writer.db.(*postgres).pool, func(tx pgx.Tx) (err error) {
		for _, table := range tables {
			if moved[table], err = copyTable(ctx, from.(*sqlStore).reads, tx, table); err != nil {
				return fmt.Errorf("move %s: %w", table, err)
			}
		}
		return nil
	})
}

func copyTable(ctx context.Context, from *sql.DB, to pgx.Tx, table string) (int64, error) {
	var inUse bool
	if err := to.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+table+`)`).Scan(&inUse); err != nil {
		return 0, err
	}
	if inUse {
		return 0, errors.New("the store at store.url already has some; nothing was moved")
	}
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	values, pointers := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	return to.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		return values, rows.Scan(pointers...)
	}))
}

func existingDatabase(dir string) (string, error) {
	path := filepath.Join(dir, databaseFile)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("data_dir has no store: %w", err)
	}
	return path, nil
}
