package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"ctxbench/results"
	"ctxbench/results/record"
	"ctxbench/scenarios/run"
)

// recoverRecording completes a folder whose recording was cut short. Each command that reads a recording calls it first.
func recoverRecording(cmd *cobra.Command, dir string) error {
	warnOfBackup(cmd, dir)
	return run.Recover(dir, newProgress(cmd.ErrOrStderr()).monitor())
}

func warnOfBackup(cmd *cobra.Command, dir string) {
	if r, err := results.ReadRun(dir); err == nil && r.Backup != "" {
		cmd.PrintErrf("warning: %s is damaged, so its copy %s is read\n", filepath.Join(dir, results.RunFile), r.Backup)
	}
}

// recoverLogs completes each recording whose log is among some paths.
func recoverLogs(cmd *cobra.Command, paths []string) error {
	for _, path := range paths {
		if filepath.Base(path) != record.LogFile {
			continue
		}
		if err := recoverRecording(cmd, filepath.Dir(path)); err != nil {
			return err
		}
	}
	return nil
}
