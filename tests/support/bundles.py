"""Writes bundled programs: a .pte file with its test cases."""


def write_bundle(path, program, cases):
    from executorch.devtools.bundled_program import config, core, serialize

    suites = [
        config.MethodTestSuite(name, [config.MethodTestCase(*case[:2]) for case in method_cases])
        for name, method_cases in cases.items()
    ]
    bundle = core.BundledProgram(None, suites, pte_file_path=program)
    path.write_bytes(serialize.serialize_from_bundled_program_to_flatbuffer(bundle))
