package dbtable

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/output/dataset"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A database is a connection, with what differs between PostgreSQL and SQLite.
type database interface {
	// transact runs body in a transaction, while no other Sink writes to the table. Only body may call the methods below.
	transact(ctx context.Context, table []string, commits bool, body func() error) error
	exec(ctx context.Context, sql string) error
	// describe returns the columns of a table. It has none if it does not exist.
	describe(ctx context.Context, table []string) ([]storedColumn, error)
	// load adds rows to a temporary table.
	load(ctx context.Context, table string, columns []dataset.Column, rows [][]any) error

	// typesFor returns the types of column that can hold some values. A new column gets the first.
	typesFor(dataset.Type) []string
	isSameName(a, b string) bool
	close()
}

// A storedColumn is one that a table has.
type storedColumn struct {
	Name, Type string
	// IsRequired is set if it takes no null, and has no default.
	IsRequired bool
}

// The columns by which Trawl finds a row again.
const (
	idColumn   = "trawl_id"   // a digest of what identifies the row
	pageColumn = "trawl_page" // a digest of the page that it came from
	// A table has one of these two, which tells its mode.
	versionColumn = "trawl_version" // which reading of the page an upserted row is from
	taskColumn    = "trawl_task"    // which task an appended row is from
)

// A table makes the statements for the user's table.
type table struct {
	name    []string
	appends bool
	// columns are those of the layout, and then the id, the page, and the version or the task.
	columns []dataset.Column
	change  int // the index of that column
}

func newTable(a *address.Address, layout []dataset.Column) table {
	t := table{name: a.Table, appends: a.Appends, columns: slices.Clone(layout)}
	t.change = slices.IndexFunc(layout, func(c dataset.Column) bool { return c.Name == "change" })
	last := versionColumn
	if t.appends {
		last = taskColumn
	}
	for _, name := range []string{idColumn, pageColumn, last} {
		t.columns = append(t.columns, dataset.Column{Name: name, Type: dataset.Text})
	}
	return t
}

// quote returns a name as SQL. Neither an address nor a layout lets a NUL into one.
func quote(parts ...string) string {
	var quoted []string
	for _, part := range parts {
		quoted = append(quoted, `"`+strings.ReplaceAll(part, `"`, `""`)+`"`)
	}
	return strings.Join(quoted, ".")
}

// list joins what text returns for each column's quoted name.
func list(columns []dataset.Column, text func(name string, c dataset.Column) string) string {
	var texts []string
	for _, c := range columns {
		texts = append(texts, text(quote(c.Name), c))
	}
	return strings.Join(texts, ", ")
}

func names(columns []dataset.Column) string {
	return list(columns, func(name string, _ dataset.Column) string { return name })
}

func definitions(db database, columns ...dataset.Column) string {
	return list(columns, func(name string, c dataset.Column) string { return name + " " + db.typesFor(c.Type)[0] })
}

// migrate creates the table, or adds the columns that it lacks. It changes no column and drops none.
func (t table) migrate(ctx context.Context, db database) error {
	stored, err := db.describe(ctx, t.name)
	if err != nil {
		return err
	}
	missing, err := t.compare(db, stored)
	if err != nil {
		return err
	}
	var statements []string
	if len(stored) == 0 {
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", quote(t.name...), definitions(db, missing...)))
	}
	for _, c := range missing {
		if len(stored) > 0 {
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", quote(t.name...), definitions(db, c)))
		}
		if kind, hasIndex := map[string]string{idColumn: "UNIQUE INDEX", pageColumn: "INDEX"}[c.Name]; hasIndex {
			// A table that was renamed keeps the names of its indexes.
			index := c.Name + "_" + strings.ToLower(rand.Text()[:10])
			statements = append(statements, fmt.Sprintf("CREATE %s %s ON %s (%s)", kind, index, quote(t.name...), c.Name))
		}
	}
	return execAll(ctx, db, statements...)
}

// compare returns the columns that the table lacks, or a refusal if it cannot take the job's records.
func (t table) compare(db database, stored []storedColumn) (missing []dataset.Column, _ error) {
	missing = slices.Clone(t.columns)
	for _, has := range stored {
		i := slices.IndexFunc(missing, func(c dataset.Column) bool { return db.isSameName(c.Name, has.Name) })
		switch {
		case has.Name == taskColumn && !t.appends:
			return nil, sink.Refusef("the table keeps history, which upserts would spoil; add mode=append, or name another table")
		case has.Name == versionColumn && t.appends:
			return nil, sink.Refusef("the table has one row for each record; leave out mode=append, or name another table")
		case i < 0 && has.IsRequired:
			return nil, sink.Refusef("the column %.70q needs a value, and the job has none for it; "+
				"give it a default, or name another table", has.Name)
		case i < 0:
			continue
		}
		if types := db.typesFor(missing[i].Type); !slices.Contains(types, has.Type) {
			return nil, sink.Refusef("the column %.70q is of type %s, and the job's values for it need %s; "+
				"change the field or the column, or name another table", has.Name, has.Type, types[0])
		}
		missing = slices.Delete(missing, i, i+1)
	}
	return missing, nil
}

func execAll(ctx context.Context, db database, statements ...string) error {
	for _, sql := range statements {
		if err := db.exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// addNewest adds a row to a batch, unless that has a better one with the same id. One statement cannot upsert a row twice.
func (t table) addNewest(b *batch, row []any) {
	id, version := len(row)-3, len(row)-1
	place, isKnown := b.places[row[id].(string)]
	if !isKnown {
		b.places[row[id].(string)] = len(b.rows)
		b.rows = append(b.rows, row)
		return
	}
	other := b.rows[place]
	isRemoved := func(row []any) bool { return row[t.change] == string(tasks.ChangeRemoved) }
	if !isRemoved(row) && (isRemoved(other) || row[version].(string) >= other[version].(string)) {
		b.rows[place] = row
	}
}

// The statements that merge a batch. In each, %[1]s is the table and %[2]s its columns.
// The table trawl_rows has the batch's rows, and trawl_visits the pages of which it tells all.
const (
	// The last value of a removed record is stored only if the table has never had the record.
	insertRemoved = `INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM trawl_rows WHERE "change" = 'removed' ON CONFLICT (trawl_id) DO NOTHING`

	// A later reading wins. A record that has only moved to another page wins over its removal from the first.
	upsertPresent = `INSERT INTO %[1]s AS t (%[2]s) SELECT %[2]s FROM trawl_rows WHERE coalesce("change", '') <> 'removed'
		ON CONFLICT (trawl_id) DO UPDATE SET %[3]s
		WHERE excluded.trawl_version >= t.trawl_version
			OR t."change" = 'removed' AND t.job = excluded.job AND t.trawl_page <> excluded.trawl_page`

	// A row is removed if a later reading of its page lacks it. That reading may be in the table, if this job is late.
	markRemoved = `UPDATE %[1]s AS t
		SET "change" = 'removed', partial = NULL, trawl_version = v.mark, job = v.job, fetched_at = v.fetched_at
		FROM (
			SELECT *, row_number() OVER (PARTITION BY page ORDER BY mark DESC) AS age FROM (
				SELECT page, mark, job, fetched_at FROM trawl_visits
				UNION ALL
				SELECT s.trawl_page, s.trawl_version, s.job, s.fetched_at FROM trawl_visits AS n CROSS JOIN %[1]s AS s
				WHERE s.trawl_page = n.page AND s.trawl_version > n.mark AND s.partial IS NULL
			) AS readings
		) AS v
		WHERE v.age = 1 AND t.trawl_page = v.page AND t.trawl_version < v.mark AND coalesce(t."change", '') <> 'removed'`

	appendAll = `INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM trawl_rows WHERE true ON CONFLICT (trawl_id) DO NOTHING`

	// In a table with history, a visit's mark is the task that it corrects.
	deleteCorrected = `DELETE FROM %[1]s WHERE (trawl_page, trawl_task, job) IN (SELECT page, mark, job FROM trawl_visits)`
)

func (t table) merge(ctx context.Context, db database, b batch) error {
	visit := []dataset.Column{
		{Name: "page", Type: dataset.Text}, {Name: "mark", Type: dataset.Text}, {Name: "job", Type: dataset.Text},
		{Name: "fetched_at", Type: dataset.Time},
	}
	if err := stage(ctx, db, "trawl_rows", t.columns, b.rows); err != nil {
		return err
	}
	if err := stage(ctx, db, "trawl_visits", visit, b.visits); err != nil {
		return err
	}
	templates := []string{upsertPresent, insertRemoved, markRemoved}
	if t.appends {
		templates = []string{appendAll}
	}
	if t.appends && len(b.visits) > 0 { // so that a user who may not delete can append
		templates = append(templates, deleteCorrected)
	}
	updates := list(t.columns, func(name string, _ dataset.Column) string { return name + " = excluded." + name })
	for _, template := range templates {
		if err := db.exec(ctx, fmt.Sprintf(template, quote(t.name...), names(t.columns), updates)); err != nil {
			return err
		}
	}
	return execAll(ctx, db, "DROP TABLE trawl_rows", "DROP TABLE trawl_visits")
}

// stage puts rows into a temporary table. That lasts for one transaction, since a pooler may give the next another session.
func stage(ctx context.Context, db database, name string, columns []dataset.Column, rows [][]any) error {
	if err := db.exec(ctx, fmt.Sprintf("CREATE TEMPORARY TABLE %s (%s)", name, definitions(db, columns...))); err != nil {
		return err
	}
	for _, row := range rows {
		for i, value := range row {
			row[i] = storable(columns[i], value)
		}
	}
	return db.load(ctx, name, columns, rows)
}
