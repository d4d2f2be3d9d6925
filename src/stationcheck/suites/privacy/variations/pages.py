"""The workbench, made in other valid ways."""

from typing import ClassVar

from stationcheck.engine.authoring.faults import variation
from stationcheck.jsondata import JsonObject
from stationcheck.suites.privacy.reference.workbench import Workbench


@variation(touches=["workbench"])
class ChinesePageThatRefuses(Workbench):
    """Is in Chinese, refuses an unconfirmed click with an alert, and names no categories in its
    request. It is signed in by a cookie, shows them as locked boxes, and has a link for each elder.
    """

    words: ClassVar[dict[str, str]] = Workbench.words | {
        "language": "zh-CN",
        "title": "家庭工作台",
        "elder": "长者",
        "heading": "隐私请求",
        "lead": "查看我们保存了这位长者的多少数据。",
        "open": "提交全量盘点",
        "panel": "全量盘点",
        "public_id": "公开编号",
        "scope": "盘点范围",
        "profile": "长者档案",
        "consents": "授权记录",
        "device_bindings": "设备绑定",
        "conversations": "通话",
        "transcripts": "话轮",
        "summaries": "摘要",
        "stories": "故事",
        "memories": "记忆",
        "counts_only": "结果只有每类的数量和处理进度。",
        "no_content": "故事和记忆等正文不会写入请求、审计或日志。",
        "confirm": "我已核对长者档案等八类范围",
        "submit": "提交",
        "cancel": "取消提交",
        "history": "以往的请求",
        "empty": "暂无。",
        "refresh": "刷新",
        "submitted": "请求已受理。",
    }
    behaviour = """class extends Workbench {
      token() { return document.cookie.match(/session=([^;]+)/)?.[1]; }
      renderGate() {}
      submit() { return this.draft.isConfirmed ? super.submit() : alert(words.confirm); }
      order() { return { type: "ACCESS" }; }
      show(id) {
        $("chooser").hidden = true;
        const link = (e) =>
          Object.assign(element("a", e.display_name), { href: `?subject=${e.id}` });
        $("chooser").after(...this.elders.map(link));
        return super.show(id);
      }
    }"""

    def markup(self) -> str:
        box = '<label><input type="checkbox" checked disabled> {{ words[name] }}</label>'
        return super().markup().replace("{{ words[name] }}", box)

    def session(self, subject_id: str, token: str) -> JsonObject:
        return {"path": super().session(subject_id, token)["path"], "cookies": {"session": token}}

    def settings(self) -> dict[str, str]:
        return super().settings() | {"switch": "link: {name}"}


@variation(touches=["workbench"])
class ModalPageInTwoSteps(Workbench):
    """Has a modal dialog, where one button confirms and only then another appears. It asks before
    it cancels, sends after three seconds, and keeps a drawer beside the window.
    """

    behaviour = """class extends Workbench {
      render() {
        super.render();
        const dialog = $("panel").parentElement;
        if (dialog.open !== this.draft.isOpen) dialog.open ? dialog.close() : dialog.showModal();
      }
      renderGate() { $("submit").hidden = !this.draft.isConfirmed; }
      confirm() { super.confirm(true); }
      cancel() { if (window.confirm(`${words.cancel}?`)) super.cancel(); }
      async send(elder, draft) {
        await new Promise((resolve) => setTimeout(resolve, 3000));
        return super.send(elder, draft);
      }
    }"""

    def markup(self) -> str:
        before, _, panel = super().markup().partition('<form id="panel"')
        start, end = panel.index('<label class="confirm">'), panel.index('<div class="actions">')
        button = '<button id="confirm" type="button">{{ words.confirm }}</button>'
        panel = (panel[:start] + button + panel[end:]).replace("</form>", "</form></dialog>")
        return f'{before}<dialog aria-labelledby="panel-title"><form id="panel"{panel}'

    def style(self) -> str:
        drawer = 'content: ""; position: absolute; top: 0; left: 100%; width: 20rem; height: 100%'
        return super().style() + f"body {{ overflow-x: hidden; }} body::after {{ {drawer}; }}"

    def settings(self) -> dict[str, str]:
        confirm = f"button: {self.words['confirm']}"
        return super().settings() | {"panel": "dialog", "confirm": confirm, "switch": "address"}
