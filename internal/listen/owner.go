package listen

import (
	"fmt"

	"tidings/internal/broker"
	"tidings/model"
)

// OtherDatabaseError says that a group belongs to another database than this process's, and what to do.
func OtherDatabaseError(group string) error {
	return &model.Error{
		Kind: model.Conflict, Code: "other_database", Cause: broker.ErrOtherDatabase,
		Message: fmt.Sprintf("this process cannot use the group %s. Check TIDINGS_MYSQL_DSN, TIDINGS_DATA_DIR and TIDINGS_PREFIX. "+
			"If this database is to replace the other, stop the other's workers and run `tidings groups take-over %[1]s`", group),
	}
}
