// Package transfer imports and exports a forum's history, as JSON Lines. docs/import-export.md gives
// the format. Both work on the database alone, beside a running server or without one.
package transfer
