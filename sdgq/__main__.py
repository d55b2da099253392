from sdgq.cli import main

main(prog_name="sdgq")
