package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"database/sql"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"

	"github.com/vocerod/vocerod/messages"
)

var errWrongKey = errors.New("it was made with another secret_key; restore that key, or use a new store")

// What users, tools and providers wrote is stored whatever is wrong with it.
var stored = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsonv1.OmitEmptyWithLegacySemantics(true))

// A sealer encrypts values so that they open only for the conversation that
// they were stored with. Journals are sealed as well as tokens, because even
// with secure_delete SQLite can leave a copy of a row on a page that it left.
type sealer struct{ aead cipher.AEAD }

func newSealer(key messages.Secret) (sealer, error) {
	if key == "" {
		return sealer{}, errors.New("secret_key is empty")
	}
	derived, err := hkdf.Key(sha256.New, []byte(key.Reveal()), nil, "vocerod store", 32)
	if err != nil {
		return sealer{}, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return sealer{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return sealer{aead}, err
}

func (s sealer) seal(id string, plain []byte) []byte {
	return s.aead.Seal(nil, nil, plain, []byte(id))
}

func (s sealer) open(id string, sealed []byte) ([]byte, error) {
	return s.aead.Open(nil, nil, sealed, []byte(id))
}

func (s sealer) sealJSON(id string, v any) ([]byte, error) {
	plain, err := json.Marshal(v, stored)
	return s.seal(id, plain), err
}

func (s sealer) openJSON(id string, sealed []byte, into any) error {
	plain, err := s.open(id, sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, into, stored)
}

// checkKey ties a new store to the key, and refuses a store tied to another.
func (s sealer) checkKey(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, `INSERT INTO key_check (id, sealed) VALUES (1, $1) ON CONFLICT DO NOTHING`, s.seal("", nil))
	if err != nil {
		return err
	}
	var sealed []byte
	if err := db.QueryRowContext(ctx, `SELECT sealed FROM key_check`).Scan(&sealed); err != nil {
		return err
	}
	if _, err := s.open("", sealed); err != nil {
		return errWrongKey
	}
	return nil
}
