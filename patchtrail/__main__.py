from patchtrail.cli import main

main(prog_name="patchtrail")
