"""Whether an HTTP client's request changes something on another machine."""

from __future__ import annotations

from leopold_hooks.guard.external.arguments import Arguments, is_loopback
from leopold_hooks.guard.external.names import names_a_read
from leopold_hooks.parsing.shell.command import UNKNOWN
from leopold_hooks.parsing.shell.options import Options

_READING_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "PROPFIND")
_METHODS = (*_READING_METHODS, "POST", "PUT", "PATCH", "DELETE")
_SEARCHES = ("/_search", "/_msearch", "/_count", "/_mget", "/api/v1/query", "/api/v1/query_range")
_FTP_CHANGES = "DELE MKD RMD RNFR RNTO SITE STOR APPE RM RENAME CHMOD"
_CURL = """
    X,request= G,get I,head T,upload-file= Q,quote= url= unix-socket= mail-rcpt= proxy-user=
    d,F,data-ascii,data-binary,data-raw,data-urlencode,json,form,form-string,data= H,header=
    A= b= c= C= D= e,referer= E= K= m= o,output= r= u,user= U= w= x,proxy= y= Y= z=
"""
_WGET = "method= post-file,post-data= body-file,body-data= header= O= o= a= P= U= e= i= t= T="
_HTTPIE = "a,auth= A,auth-type= o,output= p,print= s,style= session= timeout= verify= raw= offline"
_API = """
    X,m,http-method,method= f,F,field,raw-field,input,d,data,b,body= H,header= q,jq= t,template=
    p= u,uri,url=
"""


def _changes(method: str, urls: list[str], body: list[str]) -> bool:
    """A search and a GraphQL query read, although they are posted."""
    if method.upper() in _READING_METHODS:
        return False
    text = " ".join(body)
    is_query = "{" in text and "mutation" not in text and not text.startswith(("@", UNKNOWN))
    for url in urls:
        path = url.partition("?")[0].rstrip("/")
        reads = path.endswith(_SEARCHES) or (path.endswith("graphql") and is_query)
        if not (is_loopback(url) or (reads and method.upper() == "POST")):
            return True
    return False


def _urls(operands: list[str]) -> list[str]:
    """Without the values of unknown options, wherever the two can be told apart."""
    sure = [
        word for word in operands if "://" in word or (word[:1].isalnum() and is_loopback(word))
    ]
    return sure or [word for word in operands if not word.isdecimal()]


def curl(arguments: Arguments) -> bool:
    options = Options(_CURL, arguments.given)
    body = options.values.get("data", [])
    orders = [order.lstrip("-+*").upper() for order in options.values.get("quote", ())]
    uploads = options.has("upload-file", "mail-rcpt", "mail-from", "ftp-create-dirs") or any(
        order.startswith(tuple(_FTP_CHANGES.split())) for order in orders
    )
    implied = "PUT" if uploads else "POST" if body and not options.has("get") else "GET"
    urls = _urls([*options.operands, *options.values.get("url", ())])
    method = options.value("request") or implied
    return not options.has("unix-socket") and _changes(method, urls, body)


def wget(arguments: Arguments) -> bool:
    options = Options(_WGET, arguments.given)
    body = options.values.get("post-data", [])
    method = options.value("method") or ("POST" if body else "GET")
    return _changes(method, _urls(options.operands), body)


def httpie(arguments: Arguments) -> bool:
    """`http [METHOD] URL [ITEM…]`, where an item with data makes it a POST."""
    options = Options(_HTTPIE, arguments.given)
    words = options.operands
    method = words.pop(0) if words[1:] and words[0].upper() in _METHODS else ""
    body = [item for item in words[1:] if _is_data(item)] + options.values.get("raw", [])
    has_body = body or arguments.command.stdin != UNKNOWN or " < " in arguments.command.source
    method = method or ("POST" if has_body else "GET")
    return not options.has("offline") and _changes(method, words[:1], body)


def _is_data(item: str) -> bool:
    """`a=1`, `a:=1` and `a@file` are. `a==1` is a parameter, and `A:1` a header."""
    mark = next((item[at : at + 2] for at, letter in enumerate(item) if letter in ":=@"), ":")
    return mark == ":=" or (mark != "==" and not mark.startswith(":"))


def grpcurl(arguments: Arguments) -> bool:
    """`grpcurl … HOST Service/Method`, where only the method's name tells what it does."""
    host, method = ["", "", *arguments.given][-2:]
    if {"list", "describe"} & {*arguments.given} or arguments.has("-unix") or is_loopback(host):
        return False
    return not names_a_read(method.replace("/", ".").rpartition(".")[2])


def web_cmdlet(arguments: Arguments) -> bool:
    words = [word.lower() for word in arguments.given]
    method = words[words.index("-method") + 1] if "-method" in words[:-1] else "GET"
    return _changes(method, [word for word in words if "://" in word] or [UNKNOWN], [])


def api(arguments: Arguments) -> bool | None:
    """`gh api`, `az rest` and their like, where a field makes it a POST."""
    if arguments.words[:1] not in (["api"], ["rest"]) and arguments.words != ["devops", "invoke"]:
        return None
    options = Options(_API, arguments.given)
    body = options.values.get("body", [])
    named = next((word for word in arguments.words[1:2] if word.upper() in _METHODS), "")
    method = (
        options.value("method")
        or named
        or ("POST" if body and arguments.program != "az" else "GET")
    )
    path = next((word for word in options.operands if word == "graphql"), "")
    return _changes(method, [f"https://api/{path}"], body)
