dredge_link_plain(${layer} gssapi_krb5 krb5)
