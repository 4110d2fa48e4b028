package store

import (
	"strconv"
	"strings"
)

// Upsert returns the statement that writes a whole row, new or not. Its
// arguments are the columns, in order, of which the first is the key.
func Upsert(table, columns string) string {
	names := strings.Fields(strings.ReplaceAll(columns, ",", " "))
	var values, updates []string
	for i, name := range names {
		values = append(values, "$"+strconv.Itoa(i+1))
		updates = append(updates, name+" = excluded."+name)
	}
	return "INSERT INTO " + table + " (" + columns + ") VALUES (" + strings.Join(values, ", ") +
		") ON CONFLICT (" + names[0] + ") DO UPDATE SET " + strings.Join(updates[1:], ", ")
}
