from shiftalign.cli.main import main

main(prog_name="shiftalign")
