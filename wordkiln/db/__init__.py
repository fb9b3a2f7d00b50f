"""The small facts that change: uploads, jobs, versions and aliases."""
