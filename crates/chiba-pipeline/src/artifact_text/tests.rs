use chiba_plugin::{Hook, Metadata};
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{ExecutionModel, FunctionControl, SourceLanguage};

use super::*;

/// Goes by the artifact's name.
struct Showing;

impl Plugin for Showing {
    fn metadata(&self) -> Metadata {
        Metadata::new("showing", "1.0.0", &[Hook::BeforeBir])
    }

    fn show_artifact(&self, artifact: &Artifact) -> Option<String> {
        assert!(artifact.name != "fatal", "out of ink");
        (artifact.name == "own").then(|| "in its own words".to_owned())
    }
}

fn show(bytes: &[u8]) -> String {
    artifact_text(&Showing, &Artifact::new("other", bytes))
}

/// Its ids start after `unused`.
fn shader(unused: usize) -> Vec<u8> {
    let mut out = Builder::new();
    out.set_version(1, 3);
    (0..unused).for_each(|_| _ = out.id());
    let file = out.string("/home/someone/a.glsl");
    out.source(SourceLanguage::GLSL, 450, Some(file), None::<String>);
    out.module_processed("tool 1.2");
    let (void, float) = (out.type_void(), out.type_float(32, None));
    let (signature, half) = (out.type_function(void, []), out.constant_bit32(float, (-0.5f32).to_bits()));
    let main = out.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
    out.begin_block(None).unwrap();
    out.line(file, 3, 1);
    for _ in 0..2 {
        let sum = out.f_add(float, None, half, half).unwrap();
        out.name(sum, "a sum");
    }
    out.ret().unwrap();
    out.end_function().unwrap();
    out.entry_point(ExecutionModel::GLCompute, main, "go  %1", []);
    let mut module = out.module();
    module.header.as_mut().unwrap().generator = unused as u32;
    assert!(module.all_inst_iter().any(|it| it.operands.contains(&Operand::IdRef(file))));
    module.assemble().into_iter().flat_map(u32::to_le_bytes).collect()
}

/// One function, and a `producers` section.
const MODULE: &[u8] = b"\0asm\x01\0\0\0\x01\x05\x01\x60\0\x01\x7f\x03\x02\x01\0\x0a\x06\x01\x04\0\x41\x07\x0b\
    \0\x1c\x09producers\x01\x08language\x01\x01C\x0417.1";

#[test]
fn a_plugin_shows_its_own_format_and_may_panic() {
    assert_eq!(artifact_text(&Showing, &Artifact::new("own", MODULE)), "in its own words");
    let text = artifact_text(&Showing, &Artifact::new("fatal", "text"));
    assert_eq!(text, "(the plugin could not show this: it panicked: out of ink)\ntext");
}

#[test]
fn spirv_has_names_and_no_path_tool_or_number() {
    let expected = "\
; SPIR-V 1.3
OpEntryPoint GLCompute %go___1 \"go  %1\"
%void = OpTypeVoid
%f32 = OpTypeFloat 32
%fn_void = OpTypeFunction %void
%f32_n0_5 = OpConstant %f32 -0.5

%go___1 = OpFunction %void None %fn_void
%go___1_1 = OpLabel
  %a_sum = OpFAdd %f32 %f32_n0_5 %f32_n0_5
  %a_sum_v2 = OpFAdd %f32 %f32_n0_5 %f32_n0_5
  OpReturn
OpFunctionEnd
";
    assert_eq!(show(&shader(0)), expected);
    assert_eq!(show(&shader(9)), expected);
}

#[test]
fn wasm_is_wat_without_its_producers() {
    let text = show(MODULE);
    assert!(text.starts_with("(module") && text.contains("i32.const 7") && !text.contains("17.1"), "{text}");
}

#[test]
fn text_stays_and_other_bytes_are_dumped() {
    assert_eq!(show("push 1\n\tpop 你\n".as_bytes()), "push 1\n\tpop 你\n");
    assert_eq!(show(b""), "");
    assert_eq!(show(b"\x01\x02abc"), "(5 bytes)\n0000: 01026162 63\n");
    assert!(show(&[0xff; 33]).ends_with("ffffffff\n0020: ff\n"));
}

#[test]
fn a_damaged_module_is_shown_or_dumped() {
    for whole in [&shader(0), MODULE] {
        for at in 8..whole.len() {
            let changed = [0, 0x7f, 0xff].map(|byte| [&whole[..at], &[byte], &whole[at + 1..]].concat());
            for bytes in changed.iter().map(Vec::as_slice).chain([&whole[..at]]) {
                let text = show(bytes);
                let is_module = text.starts_with("; SPIR-V") || text.starts_with("(module");
                assert!(is_module || text == hex_dump(bytes), "{text}");
            }
        }
    }
}

#[test]
fn a_vast_text_is_cut_short() {
    // Sixty functions of 50,000 locals each.
    let bodies = b"\x06\x01\xd0\x86\x03\x7f\x0b".repeat(60);
    let head = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x3d\x3c";
    let locals = [head, &[0; 60][..], b"\x0a\xa5\x03\x3c", &bodies].concat();
    assert!(show(&locals).starts_with("(module"));
    for bytes in [locals, "你".repeat(100_000).into_bytes(), vec![0xff; 1 << 20]] {
        let text = show(&bytes);
        assert!(text.len() < MOST_TEXT_BYTES + 100 && text.lines().last().unwrap().starts_with("(cut short"));
    }
}
