"""Help a project move to another revision: `changes` lists what differs, `check` what breaks."""
